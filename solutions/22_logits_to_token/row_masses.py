"""A mass that no order can change (solution)

Each weight is rounded once, by itself, and after that nothing is rounded at all.
So any tiles, any tree of shuffles and any order of atomics give the same 64 bits:
your masses are the solution's, though your design may share nothing with it.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32


UNIT = 2**38  # the weight of a row's best token


@cute.kernel
def _mass_kernel(
    mX: cute.Tensor, mBest: cute.Tensor, mMass: cute.Tensor, size: cutlass.Constexpr
) -> None:
    lane = cute.arch.lane_idx()
    row, tile, _ = cute.arch.block_idx()
    gX = cute.local_tile(mX[row, None], (size,), (tile,))
    cX = cute.local_tile(cute.make_identity_tensor(mX.shape[1]), (size,), (tile,))
    lanes = cute.make_layout(WARP)
    tXgX, tXcX = cute.local_partition(gX, lanes, lane), cute.local_partition(cX, lanes, lane)
    best, mass = mBest[row], Int64(0)
    for i in cutlass.range_constexpr(size // WARP):
        if tXcX[i] < mX.shape[1]:
            mass += Int64(cute.math.exp2(tXgX[i] - best, fastmath=True) * float(UNIT))
    for step in cutlass.range_constexpr(5):
        mass += cute.arch.shuffle_sync_bfly(mass, 1 << step)
    if lane == 0:
        cute.arch.atomic_add((mMass.iterator + row).llvm_ptr, mass)


@cute.jit
def row_masses(mX: cute.Tensor, mBest: cute.Tensor, mMass: cute.Tensor, stream: CUstream) -> None:
    """Add `Int64(2 ** (mX[r, j] - mBest[r]) * UNIT)`, for every j, to `mMass[r]`."""
    rows, n = mX.shape
    size = 16 * WARP
    _mass_kernel(mX, mBest, mMass, size).launch(
        grid=(rows, cute.ceil_div(n, size), 1), block=(WARP, 1, 1), stream=stream
    )
