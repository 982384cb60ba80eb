"""Lesson 26's kernels: the hearts of the lanes kernel, and of a cluster's exchange."""

from functools import reduce

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int16, Int32, Int64

from course_lib.topk.cute_helpers import key_of, warp_max, warp_sum
from course_lib.topk.formats import BF16, Order

BLOCKS = 4  # in a cluster
_WARPS = 4  # in a block of `pop_the_best`
_NOTHING = -(2**31)


@cute.kernel
def _pop_kernel(mX: cute.Tensor, mIndices: cute.Tensor) -> None:
    lane, warp, _ = cute.arch.thread_idx()
    row, (rows, n), k = cute.arch.block_idx()[0] * _WARPS + warp, mX.shape, mIndices.shape[1]
    if row < rows:
        held = cute.ceil_div(n, 32)
        rPacked = cute.make_rmem_tensor(held, Int32)
        rPacked.fill(_NOTHING)
        for i in cutlass.range_constexpr(held):
            column = lane + 32 * i
            if column < n:
                key = key_of(Int32(mX[row, column]), Order(BF16, largest=True))
                rPacked[i] = (key << 16) | (0xFFFF - column)

        mine = Int32(_NOTHING)
        for place in range(k):
            best = warp_max(reduce(cutlass.max, [rPacked[i] for i in range(held)]))
            for i in cutlass.range_constexpr(held):
                if rPacked[i] == best:
                    rPacked[i] = _NOTHING
            if lane == place:
                mine = best
        if lane < k:
            mIndices[row, lane] = Int64(0xFFFF - (mine & 0xFFFF))


@cute.jit
def pop_the_best(mX: cute.Tensor, mIndices: cute.Tensor, stream: CUstream) -> None:
    """Fill `mIndices` with the columns of each bfloat16 row's k best scores, best first.

    A row has at most 256 scores, and k is at most 32.
    """
    _pop_kernel(cute.recast_tensor(mX, Int16), mIndices).launch(
        grid=(cute.ceil_div(mX.shape[0], _WARPS), 1, 1), block=(32, _WARPS, 1), stream=stream
    )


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
