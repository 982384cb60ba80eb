"""A k too large for shared memory is taken a *slice* at a time, best slice first.

The last winner of a slice is the *ceiling* of the next: only candidates below it are still in the
contest. So each slice is an ordinary top-k, of a row from which the earlier winners are struck out.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import index_in, key_in, key_of, pack, shortfalls, sign_mask
from course_lib.topk.formats import Order

from . import cluster, team
from .rows import Answer, Ceiling, Row
from .tiles import Tiles, locate
from .variants import WORDS, Select, log2


def open_ceiling(order: Order) -> Int64:
    """The first slice's. It is above every candidate, since even a NaN's key is infinity + 1."""
    return pack(Int32(order.format.infinity + 2), 0)


def slice_of(answer: Answer, first: Int32, size: Int32, order: Order) -> Answer:
    """The places of `answer` from `first` on, or `size` of them if there are more."""
    values = hardware.advance(answer.values, first, order.size)
    indices = hardware.advance(answer.indices, first, 8)
    return Answer(values, indices, cutlass.min(size, answer.k - first))


def last_winner(part: Answer, row: Row, shared: team.Shared, config: Select) -> Int64:
    """Wait until the whole team has written a slice, and read its last place back."""
    if config.blocks > 1:
        hardware.publish_stores()
    cluster.start_over(shared, config)
    size = config.order.size
    bits = hardware.load(hardware.advance(part.values, part.k - 1, size), size)
    index = hardware.load(hardware.advance(part.indices, part.k - 1, 8), 4)
    return pack(key_of(bits, config.order), index, row.spare)


@cute.jit
def strike_out(
    words: list[Int32],
    ceiling: Int64,
    tile: Int32,
    tiles: Tiles,
    row: Row,
    config: cutlass.Constexpr[Select],
) -> list[Int32]:
    """A thread's words of a tile, with padding in place of the earlier slices' winners.

    This only saves time, so it may miss some: `counting.survivor` drops those. It misses ties in
    the ceiling's own vector, and everything while the ceiling is an infinity or better.
    """
    order, key = config.order, key_in(ceiling)
    own_vector = (index_in(ceiling, row.spare) - row.head) >> log2(order.per_vector)
    if key < order.format.infinity:
        left = []
        for v in cutlass.range_constexpr(config.vectors):
            ties_stay = Int32(locate(tile, Int32(v), tiles, row, config) >= own_vector)
            vector = words[WORDS * v : WORDS * (v + 1)]
            stay = [sign_mask(gap, order) for gap in shortfalls(vector, key + ties_stay, order)]
            left += [(w & s) | (order.last_number & ~s) for w, s in zip(vector, stay, strict=True)]
        words = left
    return words


def contenders(
    words: list[Int32], tile: Int32, tiles: Tiles, row: Row, config: Select
) -> list[Int32]:
    """The words of a tile as the bound and the filter should see them."""
    if row.ceiling is None:
        return words
    return strike_out(words, row.ceiling.candidate, tile, tiles, row, config)


def capped(key: Int32, row: Row) -> Int32:
    """`key`, or the ceiling's if that is worse."""
    return key if row.ceiling is None else cutlass.min(key, key_in(row.ceiling.candidate))


@cute.jit
def ties_left(key: Int32, ceiling: Ceiling, row: Row) -> tuple[Int32, Int32]:
    """The index from which scores with `key` are still in, and the number of earlier winners."""
    start = Int32(0)
    if key == key_in(ceiling.candidate):
        start = index_in(ceiling.candidate, row.spare) + 1
    elif key > key_in(ceiling.candidate):
        start = row.length
    return start, ceiling.taken
