"""Step 1: a score that about k elements reach, found from group maxima alone.

If r groups have a maximum of at least b, then at least r elements are at least b. Each thread
makes four groups of its tile, and the block counts the maxima in a small histogram.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Uint32

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import best_key

from . import team
from .variants import WORDS, Select
from .windows import bin_shift, clear_coarse, shared_crossing


@cute.jit
def find_bound(
    words: list[Int32], rank: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> tuple[Int32, Boolean]:
    """A key that `rank` of the block's maxima reach, or a few more, and whether it skips ties.

    Where most of the maxima tie, as in a masked row, it is the key just above theirs instead:
    the ties would flood the filter, and `finish.take_ties` has a better way to get them.
    """
    # A group is one word of each of a thread's vectors, so neighbours fall in different groups.
    maxima = [best_key(words[word::WORDS], config.order) for word in range(WORDS)]
    # The histogram starts at a key that `rank` maxima should reach, and that is seldom negative:
    # the least of the threads' maxima or, if those are too few, of two groups together.
    pairs = [cutlass.max(maxima[0], maxima[1]), cutlass.max(maxima[2], maxima[3])]
    high, low = cutlass.max(*pairs), cutlass.min(*pairs)
    if rank <= config.threads:
        low = high
    high, low = hardware.warp_max(high), hardware.warp_min(low)
    high, low = team.post(shared, [high, low], config)
    if cutlass.const_expr(config.warps > 1):
        high, low = hardware.warp_max(high), hardware.warp_min(low)
    low, tied = low + 1, Boolean(True)  # the answer, unless `rank` maxima are above the least

    enough = rank + (cutlass.min(rank, WORDS * config.threads - rank) >> 2) + 12
    searching = Boolean(low <= high)
    while searching:
        shift = bin_shift(high - low, config.coarse)
        for key in maxima:
            bin = Int32(Uint32(high - cutlass.min(key, high)) >> Uint32(shift))
            if key < low:
                bin = Int32(config.coarse)
            hardware.atomic_add(shared.coarse, bin, 1)
        team.sync_block(config)
        pivot, through = shared_crossing(shared, rank, 1, config)
        searching = (pivot < config.coarse) & (shift > 0) & (through > enough)
        if pivot < config.coarse:
            high -= pivot << shift
            low = high - Int32(cutlass.min(Uint32(high - low), (Uint32(1) << Uint32(shift)) - 1))
            tied = (shift == 0) & (2 * through > rank + WORDS * config.threads)
            low += Int32(tied)
        if searching:  # the pivot's bin is too crowded: spend all the bins on it
            team.sync_block(config)
            clear_coarse(shared, config)
            team.sync_block(config)
    return low, tied
