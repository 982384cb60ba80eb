"""A top-1 whose time follows the lengths (solution)

A window is a pointer and a layout like any other tensor, though both are made
from numbers that the kernel has just loaded. Everything after that line is an
ordinary top-1 that never hears of N, so its indices count from the start and its
loop ends with the window.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32


@cute.kernel
def _window_kernel(
    mX: cute.Tensor, mStarts: cute.Tensor, mLengths: cute.Tensor, mPlaces: cute.Tensor
) -> None:
    lane = cute.arch.lane_idx()
    row, _, _ = cute.arch.block_idx()
    start = mStarts[row]
    length = cutlass.min(mLengths[row], mX.shape[1] - start)
    gWindow = cute.make_tensor(mX[row, None].iterator + start, cute.make_layout(length))
    best, place = Float32(-Float32.inf), Int32(-1)
    for i in cutlass.range(lane, length, WARP, unroll=8):
        score = gWindow[i]
        if (score > best) | (place < 0):
            best, place = score, i
    for step in cutlass.range_constexpr(5):
        its_best = cute.arch.shuffle_sync_bfly(best, 1 << step)
        its_place = cute.arch.shuffle_sync_bfly(place, 1 << step)
        wins = (its_best > best) | ((its_best == best) & (its_place < place))
        if (its_place >= 0) & (wins | (place < 0)):
            best, place = its_best, its_place
    if lane == 0:
        mPlaces[row] = place


@cute.jit
def best_in_windows(
    mX: cute.Tensor,
    mStarts: cute.Tensor,
    mLengths: cute.Tensor,
    mPlaces: cute.Tensor,
    stream: CUstream,
) -> None:
    """Where in row r's window its greatest score first stands, or -1 if the window is empty."""
    _window_kernel(mX, mStarts, mLengths, mPlaces).launch(
        grid=(mX.shape[0], 1, 1), block=(WARP, 1, 1), stream=stream
    )
