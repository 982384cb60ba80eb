"""Load ahead (write it)

Write `pipelined_gemm_kernel`, for any `tiling` of three or more stages. There may
be fewer steps than stages.

Budget: one barrier a step besides those of `store_tile`, no bank conflicts, and
copies that are still in flight while a stage is multiplied.

Save, then run check("pipeline_the_mainloop") in the lesson.
Stuck? Run hint("pipeline_the_mainloop").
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
    raise NotImplementedError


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
