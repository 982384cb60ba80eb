"""Tell the whole cluster (solution)

A block ends only when all the counts have reached it, so nothing is ever sent to a
block that has gone. That replaces the barrier at the end, and the mbarrier replaces
the one in the middle. The one that is left can hide behind the kernel's first load.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from course_lib.examples.library_kernels import BLOCKS
from course_lib.topk.cute_helpers import warp_sum


@cute.kernel
def first_places_kernel(mKept: cute.Tensor, mFirst: cute.Tensor) -> None:
    """Block b of cluster c reads `mKept[c, b]`, and writes the sum of the counts before it."""
    lane, me = cute.arch.thread_idx()[0], cute.arch.block_idx_in_cluster()
    row = cute.arch.block_idx()[1]
    smem = cutlass.memory.SmemAllocator()
    mbarrier, sKept = smem.allocate_array(Int64, 1), smem.allocate_tensor(Int32, BLOCKS)
    if lane == 0:
        cute.arch.mbarrier_init(mbarrier, 1)
    cute.arch.mbarrier_init_fence()
    cute.arch.cluster_arrive()
    cute.arch.cluster_wait()

    if lane < BLOCKS:
        cute.arch.store_async_dsmem(sKept.iterator + me, mKept[row, me], mbarrier, lane)
    if lane == 0:
        cute.arch.mbarrier_arrive_and_expect_tx(mbarrier, 4 * BLOCKS)
    cute.arch.mbarrier_wait(mbarrier, 0)
    first = warp_sum(sKept[lane] if lane < me else Int32(0))
    if lane == 0:
        mFirst[row, me] = first


@cute.jit
def first_places(mKept: cute.Tensor, mFirst: cute.Tensor, stream: CUstream) -> None:
    """A cluster for each row of `mKept`, and a block of one warp for each of its counts."""
    first_places_kernel(mKept, mFirst).launch(
        grid=(BLOCKS, mKept.shape[0], 1), block=(32, 1, 1), cluster=(BLOCKS, 1, 1), stream=stream
    )
