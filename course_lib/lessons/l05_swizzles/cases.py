"""What the checks of lesson 05 try, and how they tell a right answer."""

import random
from typing import Any

from course_lib.layout import (
    Layout,
    LayoutError,
    Swizzle,
    composition,
    conflict_ways,
    count_bank_conflicts,
    is_injective,
    offsets,
    product_each,
)
from course_lib.lessons.shared.layout_cases import Case, a_layout


def words_case(rng: random.Random, rank: int) -> Case:
    banks = [*rng.sample(range(32), rank), 16 + rank, rank]
    return ([rng.choice(banks) + 32 * rng.randrange(rank + 1) for _ in range(3 * rank)],)


def bits_case(rng: random.Random, rank: int) -> Case:
    bits = rng.randint(1, rank)
    return rng.randrange(16**rank), bits, rng.randrange(rank + 1), bits + rng.randrange(3)


def column_case(rng: random.Random, rank: int) -> Case:
    bits, base = rng.randint(1, min(rank, 3)), rng.randrange(2)
    columns = 2 << (bits + base - rng.randrange(2))
    swizzle = Swizzle(bits, base, columns.bit_length() - 1 - base)
    return swizzle, Layout((2 << bits, columns), (columns, 1)), rng.randrange(columns)


def has_no_conflict(tile: Any, columns: int) -> None:
    sizes = product_each(a_layout(tile).shape)
    assert sizes == (32, columns), f"its modes have sizes {sizes}, not {(32, columns)}"
    assert is_injective(tile), "two elements share an offset"
    assert min(offsets(tile)) >= 0, "it reaches an offset below 0"
    assert (ways := conflict_ways(tile)) == 1, f"a column has a {ways}-way conflict"
    by_rows = composition(tile, Layout((columns, 32), (32, 1)))
    assert (ways := conflict_ways(by_rows)) == 1, f"a row has a {ways}-way conflict"


def vector_conflicts(swizzle: Swizzle, columns: int, element_bytes: int) -> int:
    tile = composition(swizzle, Layout((32, columns), (columns, 1)))
    return count_bank_conflicts(tile, element_bytes, vector=16 // element_bytes)


def keeps_vectors_whole(swizzle: Any, columns: int, element_bytes: int) -> None:
    assert isinstance(swizzle, Swizzle), f"{swizzle!r} is not a Swizzle"
    tile = range(32 * columns)
    assert all(swizzle(offset) in tile for offset in tile), "it moves elements out of the tile"
    try:
        vector_conflicts(swizzle, columns, element_bytes)
    except LayoutError as error:
        raise AssertionError(f"the swizzle breaks vectors apart: {error}") from None
