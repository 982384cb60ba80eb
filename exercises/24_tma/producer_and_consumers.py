"""A ring of stages (write it)

Write `specialised_gemm_kernel`. Warps 0 to 7 are the consumers, and warp 8 is the
producer. `stages` is at least 2, and the last step may reach beyond K.

Budget: one barrier in all, for the mbarriers' initialisation.

Save, then run check("producer_and_consumers") in the lesson.
Stuck? Run hint("producer_and_consumers").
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
    raise NotImplementedError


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
