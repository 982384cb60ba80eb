"""Packed keys of 32 bits: a key above and a number below, which a sorting network moves as one.

The number is counted down from `mask`, so that the lowest wins a tie. A 16-bit key fits beside
it. An fp32 key must give up its bits under `mask`, and two that agree on the rest *collide*:
they may be in the wrong order.
"""

import functools

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Uint32

from ....cute_helpers import ballot, pack, shuffle, shuffle_up, warp_max
from ....cute_helpers.threads import lane
from ....cute_helpers.words import HIGH_HALVES, LOW_HALVES, fma, prmt, sign_mask
from ....formats import Order
from ...variants import Lanes
from . import network

LEAST, GREATEST = -(2**31), 2**31 - 1
BLEND = 0xD8  # `lop3`'s truth table for: the second word under a mask, and the first elsewhere


def keys_of(word: Int32, order: Order) -> Int32:
    """A word's scores as integers that sort as they do. Cheaper than `key_of`."""
    # Adding zero turns -0.0 into 0.0, and every NaN into the greatest pattern there is.
    word = fma(word, order.word(order.format.one), 0, order)
    keys = word ^ (sign_mask(word, order) & order.word(order.sign - 1))
    return keys if order.largest else ~keys


def pack_all(keys: list[Int32], numbers: list[Int32], mask: int, order: Order) -> list[Int32]:
    """A packed key for each number. `keys` are words, so 16-bit ones come in pairs."""
    if order.size == 4:
        return [
            cute.arch.lop3(key, mask - number, Int32(mask), BLEND)
            for key, number in zip(keys, numbers, strict=True)
        ]
    pairs = zip(keys, numbers[::2], numbers[1::2], strict=True)
    tagged = [(order.word(mask) - low - high * 2**16, key) for key, low, high in pairs]
    return [prmt(tags, key, half) for tags, key in tagged for half in (LOW_HALVES, HIGH_HALVES)]


def zoom_in(keys: list[Int32], last: Int32, mask: int) -> list[Int32]:
    """New fp32 keys that lose nothing under `mask`, and so part those that collide with `last`.

    In exchange, all better keys become equal, and so do all worse ones.
    """
    worse = cutlass.max(last & ~mask, LEAST + 1) - 1
    better = cutlass.min(last | mask, GREATEST - 1) + 1
    return [(cutlass.min(cutlass.max(key, worse), better) - worse) * (mask + 1) for key in keys]


def loser_collides(packed: list[Int32], last: Int32, mask: int) -> Boolean:
    """Whether a packed key below `last` collides with it.

    An unsigned difference wraps round, so it is greatest for the nearest one below.
    """
    nearest = functools.reduce(cutlass.max, [Uint32(key - last) for key in packed])
    return nearest > Uint32(~(last & mask))


@cute.jit
def pop(packed: list[Int32], k: Int32) -> Int32:
    """Take the best of a whole warp's sorted lists, k times. Lane i gets the i-th."""
    mine = Int32(LEAST)
    for place in cutlass.range(k, unroll=2):
        best = warp_max(packed[0])
        if packed[0] == best:
            packed = [*packed[1:], Int32(LEAST)]
        if lane() == place:
            mine = best
    return mine


def sort_and_merge(packed: list[Int32], k: Int32, config: Lanes) -> Int32:
    """The i-th best of a row's packed keys, in its lane i, for i below k."""
    packed = network.sort(packed, config.lanes)
    if config.popping:
        return pop(packed, k)
    missing = (1 << (len(packed) - 1).bit_length()) - len(packed)
    return network.merge_lanes(packed + [Int32(LEAST)] * missing, config.lanes)


@cute.jit
def choose(
    words: list[Int32], numbers: list[Int32], mask: int, k: Int32, config: Lanes
) -> tuple[Int32, Boolean]:
    """Give the numbers of exactly the best k scores to a row's first k lanes.

    With them comes whether this lane doubts their order. If no lane does, they are sorted.
    """
    order, place = config.order, lane() & (config.lanes - 1)
    keys = [keys_of(word, order) for word in words]
    packed = pack_all(keys, numbers, mask, order)
    mine, in_doubt = sort_and_merge(packed, k, config), Boolean(False)
    if cutlass.const_expr(order.size == 4):
        last = shuffle(mine, lane() - place + k - 1)
        in_doubt = (Uint32(mine ^ shuffle_up(mine, 1)) <= mask) & (place > 0) & (place < k)
        if ballot(loser_collides(packed, last, mask)) != 0:
            closer = pack_all(zoom_in(keys, last, mask), numbers, mask, order)
            mine, in_doubt = sort_and_merge(closer, k, config), Boolean(True)
    return mask & ~mine, in_doubt


@cute.jit
def true_place(key: Int32, k: Int32, lanes: int) -> Int32:
    """How many of the k winners beat this lane's. Equal keys are in the right order already."""
    beaten_by, place = Int32(0), lane() & (lanes - 1)
    if place >= k:
        key = Int32(LEAST)
    for first in cutlass.range(0, k, min(lanes, 8), unroll=1):
        for i in cutlass.range_constexpr(min(lanes, 8)):
            theirs = shuffle(key, lane() - place + first + i)
            beaten_by += Int32(pack(theirs, first + i) > pack(key, place))
    return beaten_by
