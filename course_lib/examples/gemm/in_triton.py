"""The same product in Triton, whose compiler chooses atoms, swizzles and the pipeline."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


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


@triton.jit
def descriptor_gemm_kernel(
    a: tl.tensor_descriptor, b: tl.tensor_descriptor, c: tl.tensor_descriptor
) -> None:
    """A descriptor's `load` and `store` take a corner, and need no mask."""
    row, column = tl.program_id(0) * 128, tl.program_id(1) * 256
    sums = tl.zeros((128, 256), tl.float32)
    for k in range(0, a.shape[1], 64):
        sums = tl.dot(a.load([row, k]), b.load([column, k]).T, sums)
    c.store([row, column], sums.to(tl.bfloat16))


def descriptor_gemm(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """a @ b.T in bfloat16, by TMA. Every row starts on a multiple of 16 bytes."""
    c = torch.empty(len(a), len(b), dtype=a.dtype, device=a.device)
    shapes = (a, [128, 64]), (b, [256, 64]), (c, [128, 256])
    grid = triton.cdiv(len(a), 128), triton.cdiv(len(b), 256)
    descriptors = [TensorDescriptor.from_tensor(x, box) for x, box in shapes]
    descriptor_gemm_kernel[grid](*descriptors, num_warps=8, num_stages=3)
    return c
