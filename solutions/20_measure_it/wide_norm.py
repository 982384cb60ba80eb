"""A norm of 256 channels, from a blank file (solution)

The block as a whole holds the tile, 32 numbers to a thread, so nothing is read twice and
nothing spills. Only one number for each thread goes through shared memory, and since the
lane is its first mode, each request meets 32 different banks.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32

_WARPS = 8


@cute.kernel
def _wide_norm_kernel(mX: cute.Tensor, mY: cute.Tensor) -> None:
    lane, warp, _ = cute.arch.thread_idx()
    channels, pixels = mX.shape
    pixel = cute.arch.block_idx()[0] * 32 + lane
    smem = cutlass.memory.SmemAllocator()
    sSquares = smem.allocate_tensor(Float32, cute.make_layout((32, _WARPS)))
    mine = (channels // _WARPS,), (warp,)

    rX = cute.make_rmem_tensor(channels // _WARPS, Float32)
    rX.fill(0)
    if pixel < pixels:
        rX.store(cute.local_tile(mX[None, pixel], *mine).load())
    sSquares[lane, warp] = (rX.load() * rX.load()).reduce(cute.ReductionOp.ADD, 0.0, 0)
    cute.arch.sync_threads()
    squares = sSquares[lane, None].load().reduce(cute.ReductionOp.ADD, 0.0, 0)
    if pixel < pixels:
        scale = cute.math.rsqrt(squares / channels)
        cute.local_tile(mY[None, pixel], *mine).store(rX.load() * scale)


@cute.jit
def wide_norm(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """`mY` is `mX` with each column divided by its root mean square. There are 256 rows."""
    blocks = cute.ceil_div(mX.shape[1], 32)
    _wide_norm_kernel(mX, mY).launch(grid=(blocks, 1, 1), block=(32, _WARPS, 1), stream=stream)
