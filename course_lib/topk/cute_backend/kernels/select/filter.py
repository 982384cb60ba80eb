"""Step 3: keep the scores that reach the bound.

Few do, so the work for each score must be tiny. A thread marks its survivors in a bit mask, at
two instructions a word or less, reserves that many slots, and only then visits them one by one.
"""

import functools
import operator

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32

from ....cute_helpers import count_bits, highest_bit, key_of
from ....cute_helpers.keys import best_of
from ....cute_helpers.words import SIGNS_OF_FOUR, TOP_BYTES, elements, margins, prmt
from ....formats import Order, signed
from ...variants import WORDS, Select
from ..rows import edge_column
from . import load
from .bound import Bound
from .survivors import SurvivorList, Survivors, add_up
from .team import thread_in_team
from .tiles import Tiles, position_of


def signs(words: list[Int32]) -> Int32:
    """The signs of the four scores in two or four words, each spread over a byte."""
    if len(words) == 4:
        words = [prmt(a, b, TOP_BYTES) for a, b in (words[:2], words[2:])]
    return prmt(words[0], words[1], SIGNS_OF_FOUR)


def mark(tXrX: cute.Tensor, key: Int32, order: Order) -> list[Int32]:
    """Masks with a bit set for every score that reaches `key`, and for every NaN.

    A score falls short just when subtracting the bound leaves a negative number, so the masks are
    made of sign bits. Bit 8 e + v of mask m stands for score 4 m + e of the thread's vector v.
    """
    gaps, masks = margins(elements(tXrX), key, order), []
    for first in range(0, WORDS, order.size):
        fours = [gaps[i : i + order.size] for i in range(first, len(gaps), WORDS)]
        bits = [~signs(four) & signed(0x01010101 << v) for v, four in enumerate(fours)]
        masks.append(functools.reduce(operator.or_, bits))
    return masks


@cute.jit
def keep_marked(
    masks: list[Int32], tile: Int32, tiles: Tiles, kept: SurvivorList, best: Int32, config: Select
) -> Int32:
    """Add the marked scores of a tile to the list. Returns the best of them and `best`."""
    row, count = tiles.row, sum([count_bits(mask) for mask in masks])
    if count > 0:
        slot = kept.reserve(count)
        for m in cutlass.range_constexpr(len(masks)):
            mask = masks[m]
            while mask != 0:
                bit = highest_bit(mask)
                mask ^= Int32(1) << bit
                v, score = bit & 7, 4 * m + (bit >> 3)
                bits = Int32(tiles.tXsX[score, v])
                position = position_of(v, tile, tiles, config)
                kept.put(slot, row.head + position + score, bits, padding=position >= row.body)
                best, slot = best_of([best, bits], config.order), slot + 1
    return best


@cute.jit
def keep_survivors(
    tXrX: cute.Tensor, bound: Bound, tiles: Tiles, kept: SurvivorList, config: Select
) -> Survivors:
    """One pass over the row, whose first tile is in `tXrX`."""
    row, smem, order, best = tiles.row, kept.smem, config.order, Int32(config.order.last_score)
    masks, edge = mark(tXrX, bound.key, order), edge_column(thread_in_team(config), row)
    if edge < row.length:
        bits = Int32(row.gX[edge])
        best = best_of([best, bits], order)
        if key_of(bits, order) >= bound.key:
            kept.put(kept.reserve(Int32(1)), edge, bits, padding=Boolean(False))

    tile, more = Int32(0), Boolean(True)
    while more:
        if cutlass.const_expr(config.blocks > 1 and config.threads <= 512):
            # There are few rows, and their tiles alone are too little to keep the memory busy.
            load.prefetch(tile + 2, tiles, config)
        best = keep_marked(masks, tile, tiles, kept, best, config)
        tile += 1
        more = tile < tiles.count
        if more:
            load.fetch(tile, tiles, smem, config)
            masks = mark(load.read(tile, tiles, smem, config), bound.key, order)

    return add_up(key_of(Int32(row.gX.element_type(best)), order), bound, row, smem, config)
