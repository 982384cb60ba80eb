"""A histogram of keys in 128 equal bins, the best first. The bound and the finish both use one."""

from itertools import accumulate

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Uint32

from course_lib.examples.cute_scans import warp_scan
from course_lib.examples.ladder.tiles import BINS, WARP, WARPS, thread
from course_lib.topk import cute_helpers

BINS_A_LANE = BINS // WARP


@cute.jit
def block_range(high: Int32, low: Int32, board: cute.Tensor) -> tuple[Int32, Int32]:
    """The block's greatest `high` and least `low`. It has one barrier."""
    lane, warp = cute.arch.lane_idx(), thread() // WARP
    high, low = cute_helpers.warp_max(high), cute_helpers.warp_min(low)
    if lane == 0:
        board[warp], board[WARPS + warp] = high, low
    cute.arch.sync_threads()
    slot = lane % WARPS
    return cute_helpers.warp_max(board[slot]), cute_helpers.warp_min(board[WARPS + slot])


def bin_shift(high: Int32, low: Int32) -> Uint32:
    """Bins of `2 ** shift` keys are the narrowest that cover everything from `high` to `low`."""
    spare_bits = cute_helpers.highest_bit(high - low) + 1 - (BINS.bit_length() - 1)
    return Uint32(cutlass.max(spare_bits, 0))


def bin_of(key: Int32, high: Int32, shift: Uint32) -> Int32:
    return Int32(Uint32(high - key) >> shift)


@cute.jit
def counts_before(counts: cute.Tensor) -> list[Int32]:
    """For each of this lane's 4 neighbouring bins, the total of all the bins before it."""
    lane = cute.arch.lane_idx()
    loaded = cute.local_tile(counts, (BINS_A_LANE,), (lane,)).load()
    mine = [loaded[i] for i in range(BINS_A_LANE)]
    earlier_lanes = warp_scan(sum(mine)) - sum(mine)
    return list(accumulate([earlier_lanes, *mine[:-1]]))
