"""Scan a histogram with no bank conflicts (solution)

Read one at a time, the layout (32, 4):(4, 1) uses 8 banks, so each of four reads
takes four turns. As one vector it takes four turns in all, each using every bank.
A compiler may join four reads that are written out; `load()` leaves less to luck.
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
    loaded = cute.local_tile(counts, (BINS_A_LANE,), (lane,)).load()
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
