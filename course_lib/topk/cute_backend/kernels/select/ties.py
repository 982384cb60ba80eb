"""Two ways to deal with thousands of equal scores.

If they tie at the bound, as a mask's do, the lowest columns win, so a scan of the row finds them.

If they tie above it, on a few values far apart, no even bins spread them out. But of any set of
keys, an even sample of *splitters* cuts it into bins of about the same size: that is sample sort.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64

from ....cute_helpers import atomic_add, key_of
from ....cute_helpers.threads import thread
from ....integers import log2
from ...tuning import HISTOGRAM_BINS, RAREST_TIES, RIVALS
from ...variants import Select
from ..rows import Answer, Row, write
from . import cluster, slices
from .storage import Shared
from .survivors import nothing
from .team import block_exclusive_scan, block_in_team, sync_block


@cute.jit
def take_ties(
    key: Int32, better: Int32, answer: Answer, row: Row, smem: Shared, config: Select
) -> Boolean:
    """Fill the answer, after the `better` scores, with the row's first whose key is `key`.

    It gives up, and returns False, if they prove rare.
    """
    start, earlier, taken, common = Int32(0), Int32(0), better, Boolean(True)
    if cutlass.const_expr(config.sliced):
        start, earlier = slices.first_tie_left(key, row), row.ceiling.taken
    patience = start + earlier + better + 4 * config.threads  # better scores may come first
    while (taken < answer.k) & (start < row.length) & common:
        column, bits, tied = start + thread(), Int32(0), Int32(0)
        if column < row.length:
            bits = Int32(row.gX[column])
            tied = Int32(key_of(bits, config.order) == key)
        before, total = block_exclusive_scan(tied, smem, config)
        if (tied == 1) & (taken + before < answer.k) & (block_in_team(config) == 0):
            write(answer, taken + before, bits, column)
        sync_block(config)
        taken += total
        start += config.threads
        common = start < patience + RAREST_TIES * (taken - better)
    if taken < answer.k:  # other blocks will write these places again
        cluster.publish_answers(config)
    return taken >= answer.k


@cute.jit
def bin_between(packed: Int64, splitters: cute.Tensor) -> Int32:
    """How many of the sorted splitters beat the key, not counting the last: by bisection."""
    bin, step = Int32(0), Int32(cute.size(splitters) // 2)
    while step > 0:
        bin += step * Int32(splitters[bin + step - 1] > packed)
        step >>= 1
    return bin


@cute.jit
def sample_sort(first: Int32, last: Int32, smem: Shared, config: Select) -> cute.Tensor:
    """Move `binned[first:last]` to new bins in the list's memory. Returns their splitters."""
    me, bins = thread(), min(HISTOGRAM_BINS, config.threads)
    spare = cute.domain_offset(2 * config.threads, smem.counts)  # `starts` needs less than that
    splitters = cute.make_tensor(cute.recast_ptr(spare.iterator, dtype=Int64), bins)
    sync_block(config)
    if me < bins:
        mine, place = smem.binned[first + (me * (last - first) >> log2(bins))], Int32(0)
        for other in cutlass.range(bins, unroll=4):
            place += Int32(smem.binned[first + (other * (last - first) >> log2(bins))] > mine)
        splitters[place], smem.starts[me + 1] = mine, 0
    if me < RIVALS:  # the ranking reads a little past the end
        smem.packed[last + me] = nothing()
    sync_block(config)

    for scattering in cutlass.range(2, unroll=1):  # count, and then scatter
        for i in cutlass.range(first + me, last, config.threads, unroll=1):
            place = atomic_add(smem.starts, bin_between(smem.binned[i], splitters) + 1, 1)
            if scattering == 1:
                smem.packed[place] = smem.binned[i]
        sync_block(config)
        if scattering == 0:
            size = smem.starts[me + 1] if me < bins else Int32(0)
            before, _ = block_exclusive_scan(size, smem, config)
            if me < bins:
                smem.starts[me + 1] = first + before
            if me == 0:
                smem.starts[0] = first
            sync_block(config)
    return splitters
