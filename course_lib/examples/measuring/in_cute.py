"""Kernels to measure: a norm with and without a spill, and a copy that is starved of warps."""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32

THREADS = 128
LABELS = 8


@cute.kernel
def norm_kernel(mX: cute.Tensor, mY: cute.Tensor, channels: Int32, most: Constexpr) -> None:
    pixel = cute.arch.block_idx()[0] * THREADS + cute.arch.thread_idx()[0]
    if pixel < mX.shape[1]:
        rX, squares = cute.make_rmem_tensor(most, Float32), Float32(0)
        for c in range(channels):
            rX[c] = mX[c, pixel]
            squares += rX[c] * rX[c]
        scale = cute.math.rsqrt(squares / channels)
        for c in range(channels):
            mY[c, pixel] = rX[c] * scale


@cute.jit
def general_norm(mX: cute.Tensor, mY: cute.Tensor, channels: Int32, stream: CUstream) -> None:
    """For the first `channels` rows, of at most 64: one compiled kernel serves any number."""
    blocks = cute.ceil_div(mX.shape[1], THREADS)
    norm_kernel(mX, mY, channels, 64).launch(
        grid=(blocks, 1, 1), block=(THREADS, 1, 1), stream=stream
    )


@cute.kernel
def fixed_norm_kernel(mX: cute.Tensor, mY: cute.Tensor, channels: Constexpr) -> None:
    pixel = cute.arch.block_idx()[0] * THREADS + cute.arch.thread_idx()[0]
    if pixel < mX.shape[1]:
        rX, squares = cute.make_rmem_tensor(channels, Float32), Float32(0)
        for c in cutlass.range_constexpr(channels):
            rX[c] = mX[c, pixel]
            squares += rX[c] * rX[c]
        scale = cute.math.rsqrt(squares / channels)
        for c in cutlass.range_constexpr(channels):
            mY[c, pixel] = rX[c] * scale


@cute.jit
def fixed_norm(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """The same, compiled for this number of channels."""
    blocks = cute.ceil_div(mX.shape[1], THREADS)
    kernel = fixed_norm_kernel(mX, mY, mX.shape[0])
    kernel.launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1), stream=stream)


@cute.kernel
def votes_kernel(mLabels: cute.Tensor, mVotes: cute.Tensor) -> None:
    pixel = cute.arch.block_idx()[0] * THREADS + cute.arch.thread_idx()[0]
    if pixel < mLabels.shape[1]:
        rVotes = cute.make_rmem_tensor(LABELS, Int32)
        rVotes.fill(0)
        for voter in range(mLabels.shape[0]):
            label = mLabels[voter, pixel]
            for each in cutlass.range_constexpr(LABELS):
                rVotes[each] += Int32(label == each)
        for each in cutlass.range_constexpr(LABELS):
            mVotes[each, pixel] = rVotes[each]


@cute.jit
def count_votes(mLabels: cute.Tensor, mVotes: cute.Tensor) -> None:
    """`mVotes[label, pixel]` is how many rows of `mLabels` give that pixel that label."""
    blocks = cute.ceil_div(mLabels.shape[1], THREADS)
    votes_kernel(mLabels, mVotes).launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1))


@cute.kernel
def copy_kernel(mX: cute.Tensor, mY: cute.Tensor, each: Constexpr) -> None:
    where = (cute.arch.thread_idx()[0], None, cute.arch.block_idx()[0])
    tiles = cute.make_layout((THREADS, each, cute.size(mX) // (THREADS * each)))
    cute.composition(mY, tiles)[where].store(cute.composition(mX, tiles)[where].load())


@cute.jit
def starved_copy(
    mX: cute.Tensor, mY: cute.Tensor, each: Constexpr, blocks: Int32, stream: CUstream
) -> None:
    """Copy `each` floats a thread, and ask for so much shared memory that `blocks` fill an SM."""
    grid, unused = cute.size(mX) // (THREADS * each), (228 // blocks - 1) * 1024
    kernel = copy_kernel(mX, mY, each)
    kernel.launch(grid=(grid, 1, 1), block=(THREADS, 1, 1), smem=unused, stream=stream)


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
