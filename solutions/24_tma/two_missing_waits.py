"""Right for one step (solution)

The stage changes hands twice a step. TMA hands it over by ending a phase, and the
phases alternate. The tensor cores hand it back through `wait_group`, which tells
only one warpgroup, so the barrier has to come after it.
"""

import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Int64
from cutlass.cute.nvgpu import warpgroup
from cutlass.memory import SmemAllocator

from course_lib.examples.gemm.hopper_parts import (
    TILE_K,
    allocate_stages,
    boxes,
    make_wgmma,
    start_products,
    tma_load,
)


@cute.kernel
def one_stage_gemm_kernel(
    load_A: cute.CopyAtom, mA: cute.Tensor, load_B: cute.CopyAtom, mB: cute.Tensor, mC: cute.Tensor
) -> None:
    """With 256 threads, compute the 128 x 128 tile of C at this CTA's (x, y).

    mA and mB are the coordinates that go with the two TMA atoms, whose boxes are 128 x TILE_K.
    """
    tidx, _, _ = cute.arch.thread_idx()
    m, n, _ = cute.arch.block_idx()
    smem = SmemAllocator()
    sA, sB = allocate_stages(smem, 128, 1), allocate_stages(smem, 128, 1)
    full = smem.allocate_array(Int64, 1)
    if tidx == 0:
        cute.arch.mbarrier_init(full, 1)
        cute.arch.mbarrier_init_fence()
    cute.arch.sync_threads()

    tAsA, tAgA = boxes(load_A, sA, cute.local_tile(mA, (128, TILE_K), (m, None)))
    tBsB, tBgB = boxes(load_B, sB, cute.local_tile(mB, (128, TILE_K), (n, None)))
    tiled_mma = make_wgmma(128, 128)
    tCgC = tiled_mma.get_slice(tidx).partition_C(cute.local_tile(mC, (128, 128), (m, n)))
    tCrC = tiled_mma.make_fragment_C(tCgC.shape)
    tCrC.fill(0.0)

    for step in range(cute.size(tAgA, mode=[1])):
        if cute.arch.warp_idx() == 0:
            with cute.arch.elect_one():
                cute.arch.mbarrier_arrive_and_expect_tx(full, 2 * 128 * TILE_K * 2)
            cute.copy(load_A, tAgA[None, step], tAsA[None, 0], tma_bar_ptr=full)
            cute.copy(load_B, tBgB[None, step], tBsB[None, 0], tma_bar_ptr=full)
        cute.arch.mbarrier_wait(full, step % 2)
        start_products(tiled_mma, sA[None, None, 0], sB[None, None, 0], tCrC)
        warpgroup.wait_group(0)
        cute.arch.sync_threads()  # both warpgroups have left the stage
    tCgC.store(tCrC.load().to(BFloat16))


@cute.jit
def one_stage_gemm(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
    """C = A @ B.T. M and N are multiples of 128, and K of 8."""
    grid = (*cute.ceil_div(mC.shape, (128, 128)), 1)
    one_stage_gemm_kernel(*tma_load(mA, 128), *tma_load(mB, 128), mC).launch(
        grid=grid, block=(256, 1, 1), stream=stream
    )
