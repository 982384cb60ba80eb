"""A ring of stages (solution)

Neither side can get a whole lap ahead of the other, so one bit is enough to tell
laps apart. The consumers release a stage one step late, which keeps the tensor
cores busy while they wait for the next. That is why one stage would deadlock.
"""

import cutlass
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

CONSUMER_WARPS = 8  # two warpgroups, for a tile of 128 rows. The producer is the warp after them


@cute.kernel
def specialised_gemm_kernel(
    load_A: cute.CopyAtom,
    mA: cute.Tensor,
    load_B: cute.CopyAtom,
    mB: cute.Tensor,
    mC: cute.Tensor,
    tile_n: cutlass.Constexpr[int],
    stages: cutlass.Constexpr[int],
) -> None:
    """Compute the 128 x tile_n tile of C at this CTA's (x, y), through a ring of stages."""
    tidx, _, _ = cute.arch.thread_idx()
    m, n, _ = cute.arch.block_idx()
    smem = SmemAllocator()
    sA = allocate_stages(smem, 128, stages)
    sB = allocate_stages(smem, tile_n, stages)
    full = smem.allocate_array(Int64, stages)
    empty = smem.allocate_array(Int64, stages)
    if tidx == 0:
        for i in cutlass.range_constexpr(stages):
            cute.arch.mbarrier_init(full + i, 1)
            cute.arch.mbarrier_init(empty + i, CONSUMER_WARPS)
        cute.arch.mbarrier_init_fence()
    cute.arch.sync_threads()

    steps = cute.ceil_div(mA.shape[1], TILE_K)
    if cute.arch.warp_idx() == CONSUMER_WARPS:
        tAsA, tAgA = boxes(load_A, sA, cute.local_tile(mA, (128, TILE_K), (m, None)))
        tBsB, tBgB = boxes(load_B, sB, cute.local_tile(mB, (tile_n, TILE_K), (n, None)))
        for step in cutlass.range(steps, unroll=1):
            stage, lap = step % stages, step // stages
            cute.arch.mbarrier_wait(empty + stage, (lap + 1) % 2)  # on lap 0, no wait at all
            with cute.arch.elect_one():
                cute.arch.mbarrier_arrive_and_expect_tx(full + stage, (128 + tile_n) * TILE_K * 2)
            cute.copy(load_A, tAgA[None, step], tAsA[None, stage], tma_bar_ptr=full + stage)
            cute.copy(load_B, tBgB[None, step], tBsB[None, stage], tma_bar_ptr=full + stage)
    else:
        tiled_mma = make_wgmma(128, tile_n)
        tCgC = tiled_mma.get_slice(tidx).partition_C(cute.local_tile(mC, (128, tile_n), (m, n)))
        tCrC = tiled_mma.make_fragment_C(tCgC.shape)
        tCrC.fill(0.0)
        for step in cutlass.range(steps, unroll=1):
            stage, lap = step % stages, step // stages
            cute.arch.mbarrier_wait(full + stage, lap % 2)
            start_products(tiled_mma, sA[None, None, stage], sB[None, None, stage], tCrC)
            warpgroup.wait_group(1)  # this step's products run on; the last step's have finished
            if step > 0:
                with cute.arch.elect_one():
                    cute.arch.mbarrier_arrive(empty + (step + stages - 1) % stages)
        warpgroup.wait_group(0)
        tCgC.store(tCrC.load().to(BFloat16))


@cute.jit
def specialised_gemm(
    mA: cute.Tensor,
    mB: cute.Tensor,
    mC: cute.Tensor,
    tile_n: cutlass.Constexpr[int],
    stages: cutlass.Constexpr[int],
    stream: CUstream,
) -> None:
    """C = A @ B.T. M is a multiple of 128, N of `tile_n`, and K of 8."""
    grid = (*cute.ceil_div(mC.shape, (128, tile_n)), 1)
    specialised_gemm_kernel(*tma_load(mA, 128), *tma_load(mB, tile_n), mC, tile_n, stages).launch(
        grid=grid, block=(32 * (CONSUMER_WARPS + 1), 1, 1), stream=stream
    )
