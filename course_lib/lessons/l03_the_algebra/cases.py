"""What the checks of lesson 03 try, and how they tell a right answer."""

import itertools
import random
from typing import Any

from course_lib.layout import Layout, LayoutError, composition, cosize, offsets, size
from course_lib.lessons.shared.layout_cases import (
    Case,
    dense_layout,
    read_through,
    some_sizes,
)


def some_modes(rng: random.Random, rank: int) -> list[tuple[int, int]]:
    """Modes that often carry on from the one before."""
    modes, end = [], 1
    for extent in some_sizes(rng, rank, least=1):
        modes.append((extent, rng.choice([end, end, rng.randint(0, 9)])))
        end = end if extent == 1 else extent * modes[-1][1]
    return modes


def offsets_case(rng: random.Random, rank: int) -> Case:
    values = offsets(Layout(*zip(*some_modes(rng, min(rank, 3)), strict=True)))
    if len(values) > 2 and rng.random() < 0.4:
        values[rng.randrange(2, len(values))] += 1
    elif len(values) > 2 and rng.random() < 0.3:
        values.pop()
    return (values,)


def composition_case(rng: random.Random, rank: int) -> Case:
    outer = Layout((rng.choice([4, 6, 8]), rng.randint(2, 4)), (rng.randint(1, 3), 25))
    inner_rank = 2 + rank // 4
    sizes = [rng.randint(2, 3) for _ in range(inner_rank)]
    return outer, Layout(sizes, [rng.choice([1, 2, 3, outer.shape[0]]) for _ in sizes])


def reshape_case(rng: random.Random, rank: int) -> Case:
    layout = dense_layout(rng, 2 + rank // 3)
    layout = Layout(layout.shape, [step * (1 + rank % 2) for step in layout.stride])
    rows = rng.choice([n for n in range(2, size(layout)) if size(layout) % n == 0])
    return layout, (rows, size(layout) // rows)


def scrambled_storage(layout: Layout) -> list[int]:
    return random.Random(1).sample(range(1000), cosize(layout))


def elements_and_copies(function: Any, layout: Layout, shape: tuple[int, ...]) -> dict[str, Any]:
    given = scrambled_storage(layout)
    storage, view = function(given, layout, shape)
    changed = storage is not given or given != scrambled_storage(layout)
    return {"elements": read_through(storage, view, shape), "copied": len(storage) * changed}


def elements_of(layout: Layout, _shape: tuple[int, ...]) -> dict[str, Any]:
    return {"elements": read_through(scrambled_storage(layout), layout, layout.shape)}


def copies_allowed(layout: Layout, shape: tuple[int, ...]) -> int:
    try:
        composition(layout, Layout(shape))
    except LayoutError:
        return size(layout)
    return 0


def gaps_case(rng: random.Random, rank: int) -> Case:
    modes, covered = [], 1
    for _ in range(min(rank, 3)):
        modes.append((rng.randint(2, 3), covered * rng.randint(1, 3)))
        covered = modes[-1][0] * modes[-1][1]
    rng.shuffle(modes)
    return modes, covered * rng.randint(1, 3) + rng.choice([0, 0, 1])


def every_short_list() -> list[Case]:
    return [([0, *rest],) for rest in itertools.product(range(4), repeat=3)]
