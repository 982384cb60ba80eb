"""Two blocks swap values through each other's shared memory, reading or sending, or fail to."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.topk import cute_helpers


def shared_array(dtype, offset, length):
    start = cute.arch.get_dyn_smem(cutlass.Int8, alignment=16) + offset
    return cute.make_tensor(cute.recast_ptr(start, dtype=dtype), length)


@cute.kernel
def swap_kernel(x, without: cutlass.Constexpr):
    thread, block = cute.arch.thread_idx()[0], cute.arch.block_idx()[0]
    board = shared_array(Int32, 0, 32)
    board[thread] = x[block, thread]
    if cutlass.const_expr(without == "publishing"):
        cute.arch.cluster_arrive_relaxed()
        cute_helpers.cluster_wait()
    elif cutlass.const_expr(without != "middle"):
        cute_helpers.cluster_arrive()
        cute_helpers.cluster_wait()
    x[block, thread] = 1000 * board[thread] + cute_helpers.read_remote(board, thread, 1 - block)[0]
    if cutlass.const_expr(without != "end"):
        cute.arch.cluster_arrive_relaxed()
        cute_helpers.cluster_wait()


@cute.jit
def swap(x: cute.Tensor, without: cutlass.Constexpr = None, smem: cutlass.Constexpr = 128):
    swap_kernel(x, without).launch(grid=(2, 1, 1), block=(32, 1, 1), cluster=(2, 1, 1), smem=smem)


@cute.kernel
def post_kernel(x, mistake: cutlass.Constexpr):
    thread, block = cute.arch.thread_idx()[0], cute.arch.block_idx()[0]
    mbarrier = shared_array(cutlass.Int64, 0, 1).iterator
    inbox = shared_array(Int32, 16, 64)
    if thread == 0:
        cute.arch.mbarrier_init(mbarrier, 1)
    cute.arch.mbarrier_init_fence()
    cute.arch.cluster_arrive_relaxed(aligned=True)
    if cutlass.const_expr(mistake != "sends early"):
        cute_helpers.cluster_wait()
    mine = cute.local_tile(inbox, (2,), (thread,)).iterator
    cute.arch.store_async_dsmem(mine, (x[block, thread], Int32(thread)), mbarrier, 1 - block)
    if thread == 0:
        size = {"expects more": 264, "expects less": 248}.get(mistake, 256)
        cute.arch.mbarrier_arrive_and_expect_tx(mbarrier, size)
    if cutlass.const_expr(mistake != "does not wait"):
        cute.arch.mbarrier_wait(mbarrier, 0)
    x[block, thread] = 1000 * inbox[2 * (31 - thread)] + inbox[2 * (31 - thread) + 1]


@cute.jit
def post(x: cute.Tensor, mistake: cutlass.Constexpr = None):
    post_kernel(x, mistake).launch(grid=(2, 1, 1), block=(32, 1, 1), cluster=(2, 1, 1), smem=272)
