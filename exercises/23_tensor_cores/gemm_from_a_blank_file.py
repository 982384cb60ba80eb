"""A whole GEMM (write it)

Write `direct_gemm`, and a kernel for it to launch on `stream`. Give each CTA a
tile of C, walk along K, and load the fragments straight from global memory. The
tile and the number of warps are yours to choose, but the tensor cores must do the
multiplying.

Save, then run check("gemm_from_a_blank_file") in the lesson.
Stuck? Run hint("gemm_from_a_blank_file").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Float32
from cutlass.cute.nvgpu import warp


@cute.jit
def direct_gemm(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
    """C = A @ B.T, for row-major bfloat16 A (M, K), B (N, K) and C (M, N).

    M and N are multiples of 64, and K of 16. Add up in float32.
    """
    raise NotImplementedError
