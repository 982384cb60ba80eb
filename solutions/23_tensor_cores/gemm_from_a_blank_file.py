"""A whole GEMM (solution)

The three partitions agree: whatever lane needs an element of A or B for its
warp's atom is the lane that loads it. So the kernel has no index arithmetic at
all. The sums stay in registers for the whole walk along K, and are rounded once.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Float32
from cutlass.cute.nvgpu import warp


@cute.kernel
def _gemm_kernel(
    mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, tiled_mma: cute.TiledMma
) -> None:
    """Compute one tile of C."""
    tidx, _, _ = cute.arch.thread_idx()
    m, n, _ = cute.arch.block_idx()
    gA = cute.local_tile(mA, (64, 16), (m, None))  # (row, column, step along K)
    gB = cute.local_tile(mB, (64, 16), (n, None))
    gC = cute.local_tile(mC, (64, 64), (m, n))

    thr_mma = tiled_mma.get_slice(tidx)
    tCgA, tCgB, tCgC = thr_mma.partition_A(gA), thr_mma.partition_B(gB), thr_mma.partition_C(gC)
    tCrA = tiled_mma.make_fragment_A(tCgA[None, None, None, 0])
    tCrB = tiled_mma.make_fragment_B(tCgB[None, None, None, 0])
    tCrC = tiled_mma.make_fragment_C(tCgC)
    tCrC.fill(0.0)

    for k in range(cute.size(gA, mode=[2])):
        cute.autovec_copy(tCgA[None, None, None, k], tCrA)
        cute.autovec_copy(tCgB[None, None, None, k], tCrB)
        cute.gemm(tiled_mma, tCrC, tCrA, tCrB, tCrC)
    tCgC.store(tCrC.load().to(mC.element_type))


@cute.jit
def direct_gemm(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
    """C = A @ B.T, for row-major bfloat16 A (M, K), B (N, K) and C (M, N).

    M and N are multiples of 64, and K of 16. Add up in float32.
    """
    op = warp.MmaF16BF16Op(BFloat16, Float32, (16, 8, 16))
    tiled_mma = cute.make_tiled_mma(op, atom_layout_mnk=(2, 2, 1))
    grid = (*cute.ceil_div(mC.shape, (64, 64)), 1)
    _gemm_kernel(mA, mB, mC, tiled_mma).launch(
        grid=grid, block=(tiled_mma.size, 1, 1), stream=stream
    )
