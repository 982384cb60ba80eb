"""What the checks of lesson 04 try, and how they tell a right answer."""

import random
from typing import Any

from course_lib.layout import (
    SECTOR_BYTES,
    Layout,
    LayoutError,
    count_sectors,
    offsets,
    requests,
    size,
)
from course_lib.lessons.shared.layout_cases import Case, a_layout


def request_case(rng: random.Random, rank: int) -> Case:
    start = rng.randrange(20)
    return [start + rng.randrange(3**rank * 4) for _ in range(2 * rank)], rng.choice([1, 2, 4, 8])


def tile_case(rng: random.Random, rank: int) -> Case:
    height, width, down, across = (rng.randint(2, rank + 2) for _ in range(4))
    rows, columns = height * down - rng.randrange(2), width * across - rng.randrange(2)
    stride = rng.choice([(columns, 1), (1, rows), (columns + 3, 1), (2, 2 * rows)])
    return (
        Layout((rows, columns), stride),
        (height, width),
        rng.randrange(down),
        rng.randrange(across),
    )


def run_case(rng: random.Random, rank: int) -> Case:
    run = rng.randint(1, rank + 1)
    return run, rng.randint(2, rank + 2), run * rng.randint(1, 3)


def shares_out(tv: Any, tile: Layout, threads: int) -> None:
    count = size(a_layout(tv), 0)
    assert count == threads, f"mode 0 has {count} threads, not {threads}"
    assert size(tv) == size(tile), f"it makes {size(tv)} accesses, for {size(tile)} elements"
    missed = sorted(set(offsets(tile)) - set(offsets(tv)))
    assert not missed, f"no thread reaches offset {missed[0]}"


def moves_whole_sectors(plan: Any, elements: int, threads: int, element_bytes: int) -> None:
    tv, vector = plan
    width = vector * element_bytes
    assert width <= 16, f"a vector of {vector} elements is {width} bytes, and 16 is the most"
    shares_out(tv, Layout(elements), threads)
    try:
        sectors = count_sectors(tv, element_bytes, vector=vector)
    except LayoutError as error:
        raise AssertionError(str(error)) from None
    least = elements * element_bytes // SECTOR_BYTES
    assert sectors == least, f"it touches {sectors} sectors, where {least} hold the data"


def count_requests(plan: Any, _elements: int, _threads: int, element_bytes: int) -> int:
    return len(list(requests(plan[0], element_bytes, vector=plan[1])))
