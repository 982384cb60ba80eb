"""Kernels whose costs can be worked out by hand."""

import cutlass
import cutlass.cute as cute
from cutlass import Float32


@cute.kernel
def strided_kernel(stride: cutlass.Constexpr, width: cutlass.Constexpr):
    layout = cute.make_layout((32, width), stride=(stride, 1))
    board = cutlass.memory.SmemAllocator().allocate_tensor(Float32, layout, 16)
    board[cute.arch.lane_idx(), None].fill(1.0)


@cute.jit
def strided_stores(stride: cutlass.Constexpr, width: cutlass.Constexpr):
    strided_kernel(stride, width).launch(grid=(1, 1, 1), block=(32, 1, 1))


@cute.kernel
def turns_kernel(x):
    lane = cute.arch.lane_idx()
    for turn in range(4):
        if lane // 8 == turn:
            x[lane] = 1.0


@cute.jit
def taking_turns(x: cute.Tensor):
    turns_kernel(x).launch(grid=(1, 1, 1), block=(32, 1, 1))


@cute.kernel
def gather_kernel(x, length: cutlass.Constexpr, at_run_time: cutlass.Constexpr):
    thread = cute.arch.thread_idx()[0]
    mine = cute.make_rmem_tensor(length, Float32)
    for i in cutlass.range_constexpr(length):
        mine[i] = x[64 + thread + i]
    x[thread] = mine[thread if at_run_time else 0]


@cute.jit
def gather(
    x: cute.Tensor,
    length: cutlass.Constexpr,
    warps: cutlass.Constexpr,
    at_run_time: cutlass.Constexpr,
):
    gather_kernel(x, length, at_run_time).launch(grid=(1, 1, 1), block=(32 * warps, 1, 1))
