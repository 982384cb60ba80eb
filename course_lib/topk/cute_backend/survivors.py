"""Step 2: keep the elements that reach the bound.

Few do, so the work for each element must be tiny. A thread marks its survivors in a bit mask, at
two instructions a word or less, reserves that many slots, and only then visits them one by one.
"""

import functools
import operator
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import (
    LOWEST_KEY,
    best_of,
    floor_of,
    key_in,
    key_of,
    pack,
    shortfalls,
)
from course_lib.topk.formats import Order, signed

from . import cluster, team
from .rows import Row, load_bits, loose_index, still_in
from .slices import capped, contenders
from .team import BEST, KEPT, PIVOT
from .tiles import Tiles, arrived, fetch, home, locate, look_ahead
from .variants import WORDS, Select
from .windows import Window, clear_coarse, tally, window


class Found(NamedTuple):
    """What a pass over the row found, over the whole team."""

    total: Int32
    best: Int32  # the key of the best survivor
    low: Int32  # no block dropped a score whose key reaches this
    tied: Boolean  # many scores may have the key just below `low`


def window_of(found: Found, bins: int) -> Window:
    """The candidates that a pass may have kept."""
    return window(floor_of(found.low), pack(cutlass.max(found.best, found.low), 0), bins)


def mark(words: list[Int32], key: Int32, order: Order) -> list[Int32]:
    """Masks with a bit set for every score that reaches `key`, and for every NaN.

    A score falls short just when subtracting the bound leaves a negative number, so the masks are
    made of sign bits. Bit 8 e + v of mask m stands for score 4 m + e of the thread's vector v.
    """
    gaps, masks = shortfalls(words, key, order), []
    for first in range(0, WORDS, order.size):
        fours = [gaps[i : i + order.size] for i in range(first, len(gaps), WORDS)]
        bits = [~signs(four) & signed(0x01010101 << v) for v, four in enumerate(fours)]
        masks.append(functools.reduce(operator.or_, bits))
    return masks


def signs(words: list[Int32]) -> Int32:
    """The signs of the four scores in two or four words, each spread over a byte."""
    if len(words) == 4:
        words = [hardware.permute_bytes(a, b, 0x7030) for a, b in (words[:2], words[2:])]
    return hardware.permute_bytes(words[0], words[1], 0xFDB9)


@cute.jit
def start_pass(
    tiles: Tiles,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
    at_hand: Boolean | bool = False,
) -> list[Int32]:
    """This thread's words of the first tile. The counters are cleared while it is on its way."""
    fetch(Int32(0), tiles, row, shared, config, at_hand)
    index = my_loose_index(row, config)
    if index < row.length:
        hardware.prefetch_line(hardware.advance(row.address, index, config.order.size))
    clear_coarse(shared, config)
    notes = shared.notes
    if team.thread() == 0:
        for note in cutlass.range_constexpr(PIVOT):
            notes[note] = LOWEST_KEY if note == BEST else 0
    words = arrived(shared, config)
    look_ahead(Int32(1), tiles, row, config)
    return contenders(words, Int32(0), tiles, row, config)


def my_loose_index(row: Row, config: Select) -> Int32:
    """The few scores before the first aligned vector and after the last get one thread each."""
    return loose_index(row, team.member(config) * config.threads + team.thread(), config.order)


@cute.jit
def store(slot: Int32, index: Int32, bits: Int32, shared: team.Shared) -> None:
    survivors = shared.survivors
    if slot < shared.capacity:
        survivors[2 * slot] = index
        survivors[2 * slot + 1] = bits


@cute.jit
def keep_exactly(
    index: Int32,
    bits: Int32,
    row: Row,
    span: Window,
    shared: team.Shared,
    order: cutlass.Constexpr[Order],
) -> None:
    """The careful way: keep a score only if its index reaches the window too, and count it."""
    candidate = pack(key_of(bits, order), index, row.spare)
    if (candidate >= span.low) & still_in(candidate, row):
        tally(candidate, span, shared)
        store(hardware.atomic_add(shared.notes, KEPT, 1), index, bits, shared)


@cute.jit
def keep_survivors(
    words: list[Int32],
    tiles: Tiles,
    row: Row,
    span: Window,
    careful: Boolean | bool,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> None:
    """One pass over the row, whose first tile has arrived as `words`."""
    order, best = config.order, Int32(config.order.last_score)
    masks, tile = mark(words, key_in(span.low), order), Int32(0)
    index, bits = my_loose_index(row, config), Int32(0)
    if index < row.length:
        bits = load_bits(row, index, order)
        best = best_of([best, bits], order)
        if careful:
            keep_exactly(index, bits, row, span, shared, order)
        elif key_of(bits, order) >= key_in(span.low):
            store(hardware.atomic_add(shared.notes, KEPT, 1), index, bits, shared)

    more = Boolean(True)
    while more:
        if cutlass.const_expr(config.blocks > 1 and config.threads <= 512):
            # There are few rows, and their tiles alone are too little to keep the memory busy.
            look_ahead(tile + 2, tiles, row, config)
        mine, slot = sum([hardware.count_bits(mask) for mask in masks]), Int32(0)
        if mine > 0:
            if not careful:
                slot = hardware.atomic_add(shared.notes, KEPT, mine)
            for m in cutlass.range_constexpr(len(masks)):
                mask = masks[m]
                while mask != 0:
                    bit = hardware.highest_bit(mask)
                    mask ^= Int32(1) << bit
                    v, offset = bit & 7, 4 * m + (bit >> 3)
                    bits = Int32(shared.scores[home(v, config) * order.per_vector + offset])
                    vector = locate(tile, v, tiles, row, config)
                    index = row.head + vector * order.per_vector + offset
                    best = best_of([best, bits], order)
                    if careful:
                        if vector < row.vectors:
                            keep_exactly(index, bits, row, span, shared, order)
                    else:
                        store(slot, index, bits, shared)
                        slot += 1
        tile += 1
        more = tile < tiles.count
        if more:
            fetch(tile, tiles, row, shared, config)
            fresh = contenders(arrived(shared, config), tile, tiles, row, config)
            masks = mark(fresh, key_in(span.low), order)

    if cutlass.const_expr(order.size == 2):
        best = (best << 16) >> 16
    hardware.atomic_max(shared.notes, BEST, capped(key_of(best, order), row))


@cute.jit
def pool(
    low: Int32, tied: Boolean, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> Found:
    """Wait for the team, and add up what it has found.

    Each block of a cluster chose its own bound, so the survivors are whole only from the highest.
    """
    team.sync_block(config)
    total, best = shared.notes[KEPT], shared.notes[BEST]
    if cutlass.const_expr(config.blocks > 1):
        kept, best, low, ties = cluster.swap_notes([total, best, low, Int32(tied)], shared, config)
        total = hardware.warp_sum(kept * Int32(team.lane() < config.blocks))
        best, low = hardware.warp_max(best), hardware.warp_max(low)
        tied = hardware.ballot(ties != 0) != 0
    if best < low:  # only NaNs and infinities that slipped through `mark`
        total = Int32(0)
    return Found(total, best, low, tied)
