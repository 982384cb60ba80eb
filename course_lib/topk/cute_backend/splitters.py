"""The last resort of the counting sort: bins whose edges are a sample of the survivors themselves.

Where thousands of scores tie, on a few values far apart, no ruler spreads them out. But of any
set of candidates, an even sample cuts it into bins of about the same size. This is *sample sort*.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import LOWEST_KEY, floor_of

from . import team
from .variants import RIVALS, Select, log2


@cute.jit
def bin_between(candidate: Int64, splitters: cute.Tensor) -> Int32:
    """How many of the sorted splitters beat the candidate, not counting the last: by bisection."""
    bin, step = Int32(0), Int32(cute.size(splitters) // 2)
    while step > 0:
        bin += step * Int32(splitters[bin + step - 1] > candidate)
        step >>= 1
    return bin


@cute.jit
def sort_by_sample(
    first: Int32, last: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> None:
    """Move `binned[first:last]`, more than `config.splitters`, to new bins in the list's memory."""
    binned, listed, starts = shared.binned, shared.listed, shared.starts
    splitters, me, shift = shared.splitters, team.thread(), log2(config.splitters)
    team.sync_block(config)
    if me < config.splitters:
        mine, place = binned[first + (me * (last - first) >> shift)], Int32(0)
        for other in cutlass.range(config.splitters, unroll=4):
            place += Int32(binned[first + (other * (last - first) >> shift)] > mine)
        splitters[place], starts[me + 1] = mine, 0
    if me < RIVALS:  # `write_bins` reads a little past the end
        listed[last + me] = floor_of(Int32(LOWEST_KEY))
    team.sync_block(config)

    for scattering in cutlass.range(2, unroll=1):  # count, and then scatter
        for i in cutlass.range(first + me, last, config.threads, unroll=1):
            place = hardware.atomic_add(starts, bin_between(binned[i], splitters) + 1, 1)
            if scattering == 1:
                listed[place] = binned[i]
        team.sync_block(config)
        if scattering == 0:
            size = Int32(0)
            if me < config.splitters:
                size = starts[me + 1]
            before, _ = team.block_sum_before(size, shared, config)
            if me < config.splitters:
                starts[me + 1] = first + before
            if me == 0:
                starts[0] = first
            team.sync_block(config)
