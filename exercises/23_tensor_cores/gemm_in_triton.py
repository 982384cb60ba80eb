"""The same in Triton (write it)

Write `dot_gemm_kernel`. A is (M, K) and B is (N, K), and none of the three sizes
need be a multiple of its tile. Add up in float32.

Save, then run check("gemm_in_triton") in the lesson.
Stuck? Run hint("gemm_in_triton").
"""

import torch
import triton
import triton.language as tl


@triton.jit
def dot_gemm_kernel(
    a_ptr: tl.tensor,
    b_ptr: tl.tensor,
    c_ptr: tl.tensor,
    M: int,
    N: int,
    K: int,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
) -> None:
    """Program (i, j) computes tile (i, j) of C = A @ B.T. All are row-major, of any size."""
    raise NotImplementedError


def dot_gemm(a: torch.Tensor, b: torch.Tensor, tile: tuple[int, int] = (128, 128)) -> torch.Tensor:
    """a @ b.T, for contiguous bfloat16 matrices of under 2^31 elements."""
    (M, K), N = a.shape, len(b)
    c = torch.empty(M, N, dtype=a.dtype, device=a.device)
    grid = triton.cdiv(M, tile[0]), triton.cdiv(N, tile[1])
    dot_gemm_kernel[grid](a, b, c, M, N, K, *tile, 64, num_warps=8, num_stages=3)
    return c
