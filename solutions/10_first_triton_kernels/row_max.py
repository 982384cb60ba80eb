"""Find each row's maximum (solution)

Minus infinity never changes a maximum, so it is right both as the starting value
and past the end. Each position of the tile keeps its own running maximum, and they
are combined only once, at the end, because that is the step in which the GPU's
threads have to talk to each other.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def row_max_kernel(
    x: tl.tensor, out: tl.tensor, n: int, row_stride: int, column_stride: int, BLOCK: tl.constexpr
) -> None:
    """Store the largest of the n elements of this program's row in `out[row]`."""
    row = tl.program_id(0)
    best = tl.full((BLOCK,), float("-inf"), tl.float32)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        values = tl.load(x + row * row_stride + j * column_stride, mask=j < n, other=float("-inf"))
        best = tl.maximum(best, values)
    tl.store(out + row, tl.max(best, axis=0))


def row_max(x: torch.Tensor, block: int = 1024) -> torch.Tensor:
    """`x.amax(dim=1)`, for a matrix with no NaN."""
    rows, n = x.shape
    out = torch.empty(rows, device=x.device)
    row_max_kernel[(rows,)](x, out, n, x.stride(0), x.stride(1), BLOCK=block)
    return out
