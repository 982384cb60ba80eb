"""Scan a histogram with no bank conflicts (meet the budget)

In `counts_before`, each lane of a warp takes 4 neighbouring bins of a histogram in
shared memory. It is right, but its reads queue at the banks. Keep each lane's bins
as they are, and change how it reads them.

Budget: no bank conflicts.

Save, then run check("scan_the_bins") in the lesson.
Stuck? Run hint("scan_the_bins").
"""

from itertools import accumulate

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.cute_scans import warp_scan
from course_lib.examples.ladder.bins import BINS_A_LANE
from course_lib.examples.ladder.tiles import THREADS, WARP, allocate, thread


@cute.jit
def counts_before(counts: cute.Tensor) -> list[Int32]:
    """For each of this lane's 4 neighbouring bins, the total of all the bins before it."""
    lane = cute.arch.lane_idx()
    loaded = cute.make_rmem_tensor(BINS_A_LANE, Int32)
    for i in cutlass.range(BINS_A_LANE, unroll=1):
        loaded[i] = counts[BINS_A_LANE * lane + i]
    mine = [loaded[i] for i in range(BINS_A_LANE)]
    earlier_lanes = warp_scan(sum(mine)) - sum(mine)
    return list(accumulate([earlier_lanes, *mine[:-1]]))


@cute.kernel
def scan_bins_kernel(counts: cute.Tensor, totals: cute.Tensor) -> None:
    histogram = allocate().histogram
    histogram[thread()] = counts[thread()]
    cute.arch.sync_threads()
    if thread() < WARP:
        before = counts_before(histogram)
        for i in cutlass.range_constexpr(BINS_A_LANE):
            totals[BINS_A_LANE * thread() + i] = before[i]


@cute.jit
def scan_bins(counts: cute.Tensor, totals: cute.Tensor) -> None:
    """Put a histogram in shared memory, and have one warp scan it."""
    scan_bins_kernel(counts, totals).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))
