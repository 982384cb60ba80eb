"""A race between two right calls (find the bug)

`runner_up_kernel` calls `block_maximum` twice, to find the largest score that is
below the row's maximum. `block_maximum` is right, and has its barrier. The kernel
still has a race. Find it, and fix it in the kernel, with at most 3 barriers in all.

Save, then run check("reuse_the_board") in the lesson.
Stuck? Run hint("reuse_the_board").
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32

from course_lib.examples.cute_maxima import WARP, warp_maximum


@cute.jit
def block_maximum(value: Float32, reduction_buffer: cute.Tensor) -> Float32:
    """The largest `value` in the block, for every thread. The buffer has a slot for each warp."""
    lane, warp = cute.arch.lane_idx(), cute.arch.warp_idx()
    value = warp_maximum(value)
    if lane == 0:
        reduction_buffer[warp] = value
    cute.arch.sync_threads()  # Every slot is written before any is read.
    for slot in cutlass.range_constexpr(cute.size(reduction_buffer)):
        value = cute.arch.fmax(value, reduction_buffer[slot])
    return value


@cute.kernel
def runner_up_kernel(x: cute.Tensor, runners_up: cute.Tensor) -> None:
    """The largest value in each row that is below the row's maximum. One thread an element."""
    thread, _, _ = cute.arch.thread_idx()
    row, _, _ = cute.arch.block_idx()
    reduction_buffer = cutlass.memory.SmemAllocator().allocate_tensor(Float32, x.shape[1] // WARP)
    score = x[row, thread]
    best = block_maximum(score, reduction_buffer)
    if score == best:
        score = Float32(-Float32.inf)
    second = block_maximum(score, reduction_buffer)
    if thread == 0:
        runners_up[row] = second


@cute.jit
def runner_up(x: cute.Tensor, runners_up: cute.Tensor) -> None:
    runner_up_kernel(x, runners_up).launch(grid=(x.shape[0], 1, 1), block=(x.shape[1], 1, 1))
