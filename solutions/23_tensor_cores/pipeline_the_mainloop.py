"""Load ahead (solution)

The one barrier does both of the old ones' jobs. Every thread reaches it after its
own copies for this step have landed, and after it has finished multiplying the
last step. So beyond it this stage may be read, and the last one may be
overwritten.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream

from course_lib.examples.gemm.staged import make_operands, multiply_stage, start_copies, store_tile
from course_lib.examples.gemm.tiles import TILE_K, Tiling, make_tiled_mma, swizzled_stages


@cute.kernel
def pipelined_gemm_kernel(
    mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, tiling: cutlass.Constexpr[Tiling]
) -> None:
    """Compute the tile of C at this CTA's (x, y), with `tiling.stages - 1` steps loading ahead."""
    operands = make_operands(mA, mB, tiling, swizzled_stages)
    sA, sB = operands.sA, operands.sB
    gC = cute.local_tile(mC, (tiling.m, tiling.n), cute.arch.block_idx()[:2])
    tiled_mma = make_tiled_mma(tiling)
    tCrC = tiled_mma.make_fragment_C(tiled_mma.partition_shape_C(gC.shape))
    tCrC.fill(0.0)

    steps, ahead = mA.shape[1] // TILE_K, tiling.stages - 1
    for step in cutlass.range_constexpr(ahead):
        if step < steps:
            start_copies(operands, step, step)
        cute.arch.cp_async_commit_group()

    for step in range(steps):
        cute.arch.cp_async_wait_group(ahead - 1)  # the oldest group, this step's, has landed
        cute.arch.sync_threads()  # everyone's has, and everyone has left the last step's stage
        later, free = step + ahead, (step + ahead) % tiling.stages
        if later < steps:
            start_copies(operands, later, free)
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
