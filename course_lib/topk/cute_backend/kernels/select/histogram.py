"""A block's small histogram, best bin first, and the bin in which the k-th best falls."""

import functools
import itertools

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from ....cute_helpers import highest_bit, read_remote, warp_min, warp_sum
from ....cute_helpers.threads import exclusive_scan, lane, thread, warp
from ....integers import log2
from ...variants import WARP, WORDS, Select
from .storage import Shared
from .team import sync_block, team_number


def bin_shift(width: Int32 | Int64, smem: Shared) -> Int32:
    """The least shift that brings the unsigned number `width` below the number of bins."""
    return cutlass.max(highest_bit(width) + 1 - log2(cute.size(smem.histogram)), 0)


@cute.jit
def clear_histogram(smem: Shared, config: Select) -> None:
    if thread() == 0:
        smem.histogram[config.histogram_bins] = 0
    if WORDS * thread() < config.histogram_bins:  # there are never more than four to a thread
        cute.local_tile(smem.histogram, (WORDS,), (thread(),)).fill(0)


@cute.jit
def lane_counts(blocks: int, smem: Shared, config: Select) -> list[Int32]:
    """This lane's run of bins. With `blocks` above 1, the sum over the team's histograms."""
    each = config.histogram_bins // WARP
    bins = [lane() * each + i for i in range(each)]
    if cutlass.const_expr(blocks == 1):
        counts = [smem.histogram[bin] for bin in bins]
    else:
        counts = [Int32(0) for _ in bins]
        for block in cutlass.range(blocks, unroll=1):
            fours = [read_remote(smem.histogram, bin, block, 4) for bin in bins[::4]]
            counts = [count + fours[i // 4][i % 4] for i, count in enumerate(counts)]
    return counts


def warp_crossing(rank: Int32, blocks: int, smem: Shared, config: Select) -> tuple[Int32, Int32]:
    totals = list(itertools.accumulate(lane_counts(blocks, smem, config)))
    missing = rank - exclusive_scan(totals[-1])
    surplus = [Uint32(total - missing) for total in totals]  # huge where it falls short
    short = warp_sum(sum(Int32(extra >> 31) for extra in surplus))
    least = cutlass.min(functools.reduce(cutlass.min, surplus), Uint32(2**30))
    return short, rank + warp_min(Int32(least))


@cute.jit
def crossing(rank: Int32, blocks: int, smem: Shared, config: Select) -> tuple[Int32, Int32]:
    """The bin at which the running total reaches `rank`, and that total.

    If it never does, the bin is one past the last. Many warps wait for one to work it out.
    """
    if cutlass.const_expr(config.warps <= 2):
        pivot, through = warp_crossing(rank, blocks, smem, config)
    else:
        if warp() == team_number(config) & (config.warps - 1):  # so that all schedulers get some
            result = warp_crossing(rank, blocks, smem, config)
            if lane() == 0:
                smem.crossing[0], smem.crossing[1] = result
        sync_block(config)
        pivot, through = smem.crossing[0], smem.crossing[1]
    return pivot, through
