"""Two blocks swap values through each other's shared memory, by reading and by mail, or fail to."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.topk.cute_helpers import instructions as hardware


@cute.kernel
def swap_kernel(x, without: cutlass.Constexpr):
    thread, block = cute.arch.thread_idx()[0], cute.arch.block_idx()[0]
    board = hardware.shared_array(Int32, 0, 32)
    board[thread] = x[block, thread]
    if cutlass.const_expr(without == "publishing"):
        cute.arch.cluster_arrive_relaxed()
        hardware.cluster_wait()
    elif cutlass.const_expr(without != "middle"):
        hardware.cluster_arrive()
        hardware.cluster_wait()
    x[block, thread] = 1000 * board[thread] + hardware.read_remote(board, thread, 1 - block)[0]
    if cutlass.const_expr(without != "end"):
        cute.arch.cluster_arrive_relaxed()
        hardware.cluster_wait()


@cute.jit
def swap(x: cute.Tensor, without: cutlass.Constexpr = None, smem: cutlass.Constexpr = 128):
    swap_kernel(x, without).launch(grid=(2, 1, 1), block=(32, 1, 1), cluster=(2, 1, 1), smem=smem)


@cute.kernel
def post_kernel(x, mistake: cutlass.Constexpr):
    thread, block = cute.arch.thread_idx()[0], cute.arch.block_idx()[0]
    mailboxes = hardware.shared_array(cutlass.Int64, 0, 1)
    inbox = hardware.shared_array(Int32, 16, 64)
    if thread == 0:
        hardware.open_mailbox(mailboxes, 0)
    hardware.announce_mailboxes()
    if cutlass.const_expr(mistake != "sends early"):
        hardware.cluster_wait()
    hardware.send(inbox, 2 * thread, [x[block, thread], Int32(thread)], 1 - block, mailboxes, 0)
    if thread == 0:
        size = {"expects more": 264, "expects less": 248}.get(mistake, 256)
        hardware.expect_bytes(mailboxes, 0, size)
    if cutlass.const_expr(mistake != "does not wait"):
        hardware.wait_for_mail(mailboxes, 0)
    x[block, thread] = 1000 * inbox[2 * (31 - thread)] + inbox[2 * (31 - thread) + 1]


@cute.jit
def post(x: cute.Tensor, mistake: cutlass.Constexpr = None):
    post_kernel(x, mistake).launch(grid=(2, 1, 1), block=(32, 1, 1), cluster=(2, 1, 1), smem=272)
