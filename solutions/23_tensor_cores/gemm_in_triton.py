"""The same in Triton (solution)

Zeros beyond K add nothing to a sum, and whatever is computed beyond M or N is
never stored. So the edges cost three masks, and the loop has no special last
step.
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
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    c = tl.zeros((TILE_M, TILE_N), tl.float32)
    for first in range(0, K, TILE_K):
        k = first + tl.arange(0, TILE_K)
        a = tl.load(a_ptr + rows * K + k[None, :], (rows < M) & (k[None, :] < K), other=0.0)
        b = tl.load(b_ptr + columns * K + k[:, None], (columns < N) & (k[:, None] < K), other=0.0)
        c = tl.dot(a, b, c)
    tl.store(c_ptr + rows * N + columns, c.to(tl.bfloat16), (rows < M) & (columns < N))


def dot_gemm(a: torch.Tensor, b: torch.Tensor, tile: tuple[int, int] = (128, 128)) -> torch.Tensor:
    """a @ b.T, for contiguous bfloat16 matrices of under 2^31 elements."""
    (M, K), N = a.shape, len(b)
    c = torch.empty(M, N, dtype=a.dtype, device=a.device)
    grid = triton.cdiv(M, tile[0]), triton.cdiv(N, tile[1])
    dot_gemm_kernel[grid](a, b, c, M, N, K, *tile, 64, num_warps=8, num_stages=3)
    return c
