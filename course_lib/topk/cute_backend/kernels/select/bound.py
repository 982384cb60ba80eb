"""Step 2: a score that about k others reach, found from group maxima alone.

If r groups have a maximum of at least b, then at least r scores are at least b. Each thread makes
four groups of its part of the first tile, and the block counts their maxima in a histogram.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Uint32

from ....cute_helpers import atomic_add, best_key, warp_max, warp_min
from ....cute_helpers.words import elements
from ...tuning import BOUND_SLACK
from ...variants import WORDS, Select
from .histogram import bin_shift, clear_histogram, crossing
from .storage import Shared
from .team import gather_warps, sync_block


class Bound(NamedTuple):
    """Where most maxima tie, as in a masked row, the bound is the key just above theirs.

    The ties would flood the filter, and `ties.py` has a better way to get them.
    """

    key: Int32
    above_ties: Boolean


@cute.jit
def range_of(maxima: list[Int32], rank: Int32, smem: Shared, config: Select) -> tuple[Int32, Int32]:
    """The block's best maximum, and a key that `rank` of them should reach.

    That is the least of the threads' maxima or, if those are too few, of two groups together.
    Unlike the least of all it is seldom negative, which would waste most of the bins.
    """
    pairs = [cutlass.max(maxima[0], maxima[1]), cutlass.max(maxima[2], maxima[3])]
    high, low = cutlass.max(*pairs), cutlass.min(*pairs)
    if rank <= config.threads:
        low = high
    high, low = gather_warps([warp_max(high), warp_min(low)], smem, config)
    if cutlass.const_expr(config.warps > 1):
        high, low = warp_max(high), warp_min(low)
    return high, low


@cute.jit
def kth_maximum(maxima: list[Int32], rank: Int32, smem: Shared, config: Select) -> Bound:
    """A key that `rank` of the block's maxima reach, or a few more."""
    bins = config.histogram_bins
    high, low = range_of(maxima, rank, smem, config)
    low, above_ties = low + 1, Boolean(True)  # the answer, unless `rank` maxima are above the least
    enough = rank + (cutlass.min(rank, config.groups - rank) >> 2) + BOUND_SLACK
    searching = Boolean(low <= high)
    while searching:
        shift = bin_shift(high - low, smem)
        for key in maxima:
            bin = Int32(Uint32(high - cutlass.min(key, high)) >> Uint32(shift))
            atomic_add(smem.histogram, bin if key >= low else Int32(bins), 1)
        sync_block(config)
        pivot, through = crossing(rank, 1, smem, config)
        searching = (pivot < bins) & (shift > 0) & (through > enough)
        if pivot < bins:
            high -= pivot << shift
            low = high - Int32(cutlass.min(Uint32(high - low), (Uint32(1) << Uint32(shift)) - 1))
            above_ties = (shift == 0) & (2 * through > rank + config.groups)
            low += Int32(above_ties)
        if searching:  # the pivot's bin is too crowded: spend all the bins on it
            sync_block(config)
            clear_histogram(smem, config)
            sync_block(config)
    return Bound(low, above_ties)


@cute.jit
def find_bound(tXrX: cute.Tensor, rank: Int32, smem: Shared, config: Select) -> Bound:
    """The bound of this `rank`. Rank 0 lets every number through, but never the padding."""
    least_number = 1 - config.order.format.infinity
    key, above_ties = Int32(least_number), Boolean(True)
    if rank > 0:
        # A group is one word of each of a thread's vectors, so neighbours fall in different groups.
        maxima = [best_key(elements(tXrX[word, None]), config.order) for word in range(WORDS)]
        key, above_ties = kth_maximum(maxima, rank, smem, config)
    else:
        sync_block(config)
    return Bound(cutlass.max(key, least_number), above_ties)
