"""What the exercises of lessons 01 to 05 share: irregular layouts, and how to compare two."""

import random
from collections.abc import Callable
from typing import Any

from course_lib.layout import Layout, is_layout, make_ordered_layout, offsets, product_each, size
from course_lib.teaching.checking.runner import Failed

PICTURES = "course_lib.lessons.shared.layout_pictures"
Case = tuple[Any, ...]


def growing(make: Callable[[random.Random, int], Case]) -> Callable[[], list[Case]]:
    """Seeded cases from `make(rng, rank)`, for ranks 1 to 4, the shortest to write down first."""

    def cases() -> list[Case]:
        rng = random.Random(0)
        made = [make(rng, rank) for rank in (1, 2, 3, 4) for _ in range(16)]
        return sorted(made, key=lambda case: (len(repr(case)), repr(case)))

    return cases


def some_sizes(rng: random.Random, rank: int, least: int = 2) -> tuple[int, ...]:
    return tuple(rng.randint(least, 5) for _ in range(rank))


def some_strides(rng: random.Random, rank: int, least: int = 1) -> tuple[int, ...]:
    return tuple(rng.sample(range(least, 20), rank))


def dense_layout(rng: random.Random, rank: int) -> Layout:
    """A flat layout with no gaps, whose modes lie in memory in any order."""
    return make_ordered_layout(some_sizes(rng, rank), rng.sample(range(rank), rank))


def nest(rng: random.Random, values: tuple[Any, ...]) -> tuple[Any, ...]:
    """`values`, with brackets put round some runs of neighbours."""
    while len(values) > 2 and rng.random() < 0.8:
        i = rng.randrange(len(values) - 1)
        values = (*values[:i], values[i : i + 2], *values[i + 2 :])
    return values


def a_layout(value: Any) -> Any:
    if not is_layout(value):
        raise Failed(f"A Layout is wanted here, but your code gave {value!r:.80}.", kind="type")
    return value


def same_offsets(expected: Any, actual: Any) -> bool:
    """The same offset at every 1-D index, however the modes are written."""
    return size(a_layout(actual)) == size(expected) and offsets(actual) == offsets(expected)


def same_table(expected: Any, actual: Any) -> bool:
    """The same rows and columns too."""
    sizes = product_each(a_layout(actual).shape)
    return sizes == product_each(expected.shape) and same_offsets(expected, actual)


def as_lists(value: Any) -> Any:
    return [as_lists(part) for part in value] if isinstance(value, list | tuple) else value


def same_numbers(expected: Any, actual: Any) -> bool:
    """Equal, where a list will do for a tuple."""
    return bool(as_lists(expected) == as_lists(actual))


def read_through(storage: Any, layout: Any, shape: tuple[int, ...]) -> list[Any]:
    """What a learner's view holds, in the order of its 1-D indices."""
    if product_each(a_layout(layout).shape) != shape:
        raise Failed(f"The modes of your layout {layout} should have sizes {shape}.", kind="shape")
    if stray := [offset for offset in offsets(layout) if not 0 <= offset < len(storage)]:
        message = f"Your layout {layout} reaches offset {stray[0]}, outside your storage."
        raise Failed(message, kind="stray")
    return [storage[offset] for offset in offsets(layout)]
