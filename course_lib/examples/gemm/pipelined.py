"""A GEMM that multiplies one stage of shared memory while the next ones are on their way."""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16
from cutlass.memory import SmemAllocator

from course_lib.examples.gemm.staged import multiply_stage, store_tile
from course_lib.examples.gemm.tiles import (
    TILE_K,
    Tiling,
    make_loader,
    make_tiled_mma,
    swizzled_stages,
)


@cute.kernel
def pipelined_gemm_kernel(
    mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, tiling: cutlass.Constexpr[Tiling]
) -> None:
    """Compute the tile of C at this CTA's (x, y), with `tiling.stages - 1` steps loading ahead."""
    tidx, _, _ = cute.arch.thread_idx()
    m, n, _ = cute.arch.block_idx()
    gA = cute.local_tile(mA, (tiling.m, TILE_K), (m, None))
    gB = cute.local_tile(mB, (tiling.n, TILE_K), (n, None))
    gC = cute.local_tile(mC, (tiling.m, tiling.n), (m, n))
    smem = SmemAllocator()
    sA = smem.allocate_tensor(BFloat16, swizzled_stages(tiling.m, tiling.stages), 128)
    sB = smem.allocate_tensor(BFloat16, swizzled_stages(tiling.n, tiling.stages), 128)

    tiled_mma = make_tiled_mma(tiling)
    tCrC = tiled_mma.make_fragment_C(tiled_mma.partition_shape_C(gC.shape))
    tCrC.fill(0.0)
    loader = make_loader(tiled_mma.size)
    thr_load = loader.get_slice(tidx)
    tAgA, tAsA = thr_load.partition_S(gA), thr_load.partition_D(sA)
    tBgB, tBsB = thr_load.partition_S(gB), thr_load.partition_D(sB)

    steps, ahead = cute.size(gA, mode=[2]), tiling.stages - 1
    for step in cutlass.range_constexpr(ahead):
        if step < steps:
            cute.copy(loader, tAgA[None, None, None, step], tAsA[None, None, None, step])
            cute.copy(loader, tBgB[None, None, None, step], tBsB[None, None, None, step])
        cute.arch.cp_async_commit_group()

    for step in range(steps):
        cute.arch.cp_async_wait_group(ahead - 1)  # the oldest group, this step's, has landed
        cute.arch.sync_threads()  # everyone's has, and everyone has left the last step's stage
        later, free = step + ahead, (step + ahead) % tiling.stages
        if later < steps:
            cute.copy(loader, tAgA[None, None, None, later], tAsA[None, None, None, free])
            cute.copy(loader, tBgB[None, None, None, later], tBsB[None, None, None, free])
        cute.arch.cp_async_commit_group()  # even an empty one, so that the count stays right
        stage = step % tiling.stages
        multiply_stage(tiled_mma, sA[None, None, stage], sB[None, None, stage], tCrC)
    store_tile(tiled_mma, tCrC, sA[None, None, 0], gC)


@cute.jit
def pipelined_gemm(
    mA: cute.Tensor,
    mB: cute.Tensor,
    mC: cute.Tensor,
    tiling: cutlass.Constexpr[Tiling],
    stream: CUstream,
) -> None:
    """C = A @ B.T, for sizes that are whole tiles."""
    grid = (*cute.ceil_div(mC.shape, (tiling.m, tiling.n)), 1)
    block = (make_tiled_mma(tiling).size, 1, 1)
    pipelined_gemm_kernel(mA, mB, mC, tiling).launch(
        grid=grid,
        block=block,
        stream=stream,
        min_blocks_per_mp=1,  # or the assembler spills, to leave registers for a third CTA
    )
