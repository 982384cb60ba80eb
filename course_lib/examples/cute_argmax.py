"""Top-k with k = 1, complete: the kernel, its launcher, and the function that PyTorch calls."""

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64
from cutlass.cute.runtime import from_dlpack

_WARP, _THREADS = 32, 128

_compiled: dict = {}


@cute.jit
def _better(score: Float32, column: Int32, rival: Float32, its_column: Int32) -> tuple:
    """The winner of two, with its column. A tie goes to the lower column."""
    if rival > score or (rival == score and its_column < column):
        score, column = rival, its_column
    return score, column


@cute.kernel
def _argmax_kernel(mX: cute.Tensor, mIndices: cute.Tensor) -> None:
    thread, _, _ = cute.arch.thread_idx()
    row, _, _ = cute.arch.block_idx()
    allocator = cutlass.memory.SmemAllocator()
    sScores = allocator.allocate_tensor(Float32, _THREADS // _WARP)
    sColumns = allocator.allocate_tensor(Int32, _THREADS // _WARP)

    best, where = Float32(-Float32.inf), Int32(mX.shape[1])  # It loses even to minus infinity.
    for column in range(thread, mX.shape[1], _THREADS):
        best, where = _better(best, where, mX[row, column], column)

    for step in cutlass.range_constexpr(5):
        rival = cute.arch.shuffle_sync_bfly(best, 1 << step)
        best, where = _better(best, where, rival, cute.arch.shuffle_sync_bfly(where, 1 << step))

    if thread % _WARP == 0:
        sScores[thread // _WARP], sColumns[thread // _WARP] = best, where
    cute.arch.sync_threads()
    if thread == 0:
        for warp in cutlass.range_constexpr(1, _THREADS // _WARP):
            best, where = _better(best, where, sScores[warp], sColumns[warp])
        mIndices[row] = Int64(where)


@cute.jit
def _launch_argmax(mX: cute.Tensor, mIndices: cute.Tensor, stream: CUstream) -> None:
    grid = (mX.shape[0], 1, 1)
    _argmax_kernel(mX, mIndices).launch(grid=grid, block=(_THREADS, 1, 1), stream=stream)


def argmax(x: torch.Tensor, indices: torch.Tensor) -> None:
    """Fill the int64 `indices` with the column of each row's first maximum. `x` is float32."""
    mX = from_dlpack(x).mark_layout_dynamic(leading_dim=1)
    mIndices = from_dlpack(indices).mark_layout_dynamic()
    stream = CUstream(torch.cuda.current_stream().cuda_stream)
    if x.dtype not in _compiled:
        _compiled[x.dtype] = cute.compile(_launch_argmax, mX, mIndices, stream)
    _compiled[x.dtype](mX, mIndices, stream)
