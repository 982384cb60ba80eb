"""Tickets: 32-bit keys with a number in their low bits, which a sorting network moves as one.

The number is counted down from `mask`, so that the lowest wins a tie. A 16-bit key fits beside
it. An fp32 key must give up its bits under `mask`, and tickets that agree on the rest are *twins*:
they may be in the wrong order.
"""

import functools

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Uint32

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import pack, sign_mask
from course_lib.topk.formats import Order

from . import network, team
from .variants import Lanes

LEAST, GREATEST = -(2**31), 2**31 - 1
LOW_HALVES, HIGH_HALVES = 0x5410, 0x7632  # of two words, for `hardware.permute_bytes`


def keys_of(word: Int32, order: Order) -> Int32:
    """A word's scores as integers that sort as they do. Cheaper than `keys.key_of`."""
    # Adding zero turns -0.0 into 0.0, and every NaN into the greatest pattern there is.
    word = hardware.multiply_add(word, order.word(order.format.one), 0, order.format.kind)
    keys = word ^ (sign_mask(word, order) & order.word(order.sign - 1))
    return keys if order.largest else ~keys


def tickets_of(keys: list[Int32], numbers: list[Int32], mask: int, order: Order) -> list[Int32]:
    """A ticket for each number. `keys` are words, so 16-bit ones come in pairs."""
    if order.size == 4:
        return [hardware.blend(key, mask - n, mask) for key, n in zip(keys, numbers, strict=True)]
    pairs = zip(numbers[::2], numbers[1::2], strict=True)
    tags = [order.word(mask) - low - high * 2**16 for low, high in pairs]
    return [
        hardware.permute_bytes(tag, key, halves)
        for tag, key in zip(tags, keys, strict=True)
        for halves in (LOW_HALVES, HIGH_HALVES)
    ]


def zoom_in(keys: list[Int32], last: Int32, mask: int) -> list[Int32]:
    """New fp32 keys that lose nothing under `mask`, and tell the twins of ticket `last` apart.

    In exchange, all better keys become equal, and so do all worse ones.
    """
    worse = cutlass.max(last & ~mask, LEAST + 1) - 1
    better = cutlass.min(last | mask, GREATEST - 1) + 1
    return [(cutlass.min(cutlass.max(key, worse), better) - worse) * (mask + 1) for key in keys]


def twin_left_out(tickets: list[Int32], last: Int32, mask: int) -> Boolean:
    """Whether a ticket below `last` is its twin.

    An unsigned difference wraps round, so it is greatest for the nearest ticket below.
    """
    nearest = functools.reduce(cutlass.max, [Uint32(ticket - last) for ticket in tickets])
    return nearest > Uint32(~(last & mask))


@cute.jit
def pop(tickets: list[Int32], k: Int32) -> Int32:
    """Take the best of a whole warp's sorted lists, k times. Lane i gets the i-th."""
    mine = Int32(LEAST)
    for place in cutlass.range(k, unroll=2):
        best = hardware.warp_max(tickets[0])
        if tickets[0] == best:
            tickets = [*tickets[1:], Int32(LEAST)]
        if team.lane() == place:
            mine = best
    return mine


def contest(tickets: list[Int32], k: Int32, config: Lanes) -> Int32:
    """The i-th best of a row's tickets, in its lane i, for i below k."""
    tickets = network.sort(tickets, config.lanes)
    if config.popping:
        return pop(tickets, k)
    missing = (1 << (len(tickets) - 1).bit_length()) - len(tickets)
    return network.merge_lanes(tickets + [Int32(LEAST)] * missing, config.lanes)


@cute.jit
def choose(
    words: list[Int32],
    numbers: list[Int32],
    mask: cutlass.Constexpr[int],
    k: Int32,
    config: cutlass.Constexpr[Lanes],
) -> tuple[Int32, Boolean]:
    """Give the numbers of exactly the best k scores to a row's first k lanes.

    With them comes whether this lane doubts their order. If no lane does, they are sorted.
    """
    order, seat = config.order, team.lane() & (config.lanes - 1)
    keys = [keys_of(word, order) for word in words]
    tickets = tickets_of(keys, numbers, mask, order)
    mine, muddled = contest(tickets, k, config), Boolean(False)
    if cutlass.const_expr(order.size == 4):
        last = hardware.shuffle(mine, team.lane() - seat + k - 1)
        before = hardware.shuffle_up(mine, 1)
        muddled = (Uint32(mine ^ before) <= mask) & (seat > 0) & (seat < k)
        if hardware.ballot(twin_left_out(tickets, last, mask)) != 0:
            closer = tickets_of(zoom_in(keys, last, mask), numbers, mask, order)
            mine, muddled = contest(closer, k, config), Boolean(True)
    return mask & ~mine, muddled


@cute.jit
def true_place(key: Int32, k: Int32, lanes: cutlass.Constexpr[int]) -> Int32:
    """How many of the k winners beat this lane's. Equal keys are in the right order already."""
    place, seat = Int32(0), team.lane() & (lanes - 1)
    if seat >= k:
        key = Int32(LEAST)
    for first in cutlass.range(0, k, min(lanes, 8), unroll=1):
        for i in cutlass.range_constexpr(min(lanes, 8)):
            theirs = hardware.shuffle(key, team.lane() - seat + first + i)
            place += Int32(pack(theirs, first + i) > pack(key, seat))
    return place
