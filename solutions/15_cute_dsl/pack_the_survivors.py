"""A slot for every survivor (solution)

Shuffles do the work inside each warp, so only four totals go through shared
memory, and one barrier is enough. The slots follow the threads' order, so the
survivors come out in index order on every run, which an atomic counter would not
promise.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

from course_lib.examples.cute_scans import PER_THREAD, THREADS, WARP, warp_scan


@cute.jit
def first_slot(count: Int32, reduction_buffer: cute.Tensor) -> Int32:
    """The sum of `count` over the block's threads before this one. The buffer has a slot a warp."""
    lane, warp = cute.arch.lane_idx(), cute.arch.warp_idx()
    through_me = warp_scan(count)
    if lane == WARP - 1:
        reduction_buffer[warp] = through_me
    cute.arch.sync_threads()
    before_me = through_me - count
    for earlier in range(warp):
        before_me += reduction_buffer[earlier]
    return before_me


@cute.kernel
def survivors_kernel(x: cute.Tensor, indices: cute.Tensor, bound: Float32) -> None:
    thread, _, _ = cute.arch.thread_idx()
    row, _, _ = cute.arch.block_idx()
    reduction_buffer = cutlass.memory.SmemAllocator().allocate_tensor(Int32, THREADS // WARP)
    mine = cute.local_tile(x[row, None], (PER_THREAD,), (thread,)).load()

    count = Int32(0)
    for i in cutlass.range_constexpr(PER_THREAD):
        count += Int32(mine[i] >= bound)
    slot = first_slot(count, reduction_buffer)
    for i in cutlass.range_constexpr(PER_THREAD):
        if mine[i] >= bound:
            indices[row, slot] = thread * PER_THREAD + i
            slot += 1


@cute.jit
def survivors(x: cute.Tensor, indices: cute.Tensor, bound: Float32) -> None:
    """Each row of `indices` starts with the columns where that row of 512 reaches `bound`."""
    survivors_kernel(x, indices, bound).launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1))
