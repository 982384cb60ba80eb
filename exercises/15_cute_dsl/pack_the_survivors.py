"""A slot for every survivor (meet the budget)

Write `first_slot`, which all 128 threads call together. Each gets the sum of the
counts of the threads before it, its own left out. `survivors_kernel` uses that to
pack the columns of the scores that reach a bound, in order.

Budget: one barrier.

Save, then run check("pack_the_survivors") in the lesson.
Stuck? Run hint("pack_the_survivors").
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

from course_lib.examples.cute_scans import PER_THREAD, THREADS, WARP, warp_scan


@cute.jit
def first_slot(count: Int32, reduction_buffer: cute.Tensor) -> Int32:
    """The sum of `count` over the block's threads before this one. The buffer has a slot a warp."""
    raise NotImplementedError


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
