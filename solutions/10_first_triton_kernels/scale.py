"""Write your first kernel (solution)

Program p takes the indices from p * BLOCK on, so each index belongs to exactly one
program. The mask is about indices and the address is about strides: keep them
apart, and one mask serves both tensors although their strides differ.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def scale_kernel(
    x: tl.tensor, out: tl.tensor, factor: float, n: int, stride: int, BLOCK: tl.constexpr
) -> None:
    """Store `factor * x[i]` in `out[i]`, for this program's BLOCK values of i that are below n."""
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i * stride, mask=i < n)
    tl.store(out + i, values * factor, mask=i < n)


def scale(x: torch.Tensor, factor: float, block: int = 256) -> torch.Tensor:
    """`x * factor`, for a 1-D tensor of any stride."""
    out = torch.empty(len(x), device=x.device)
    grid = (triton.cdiv(len(x), block),)
    scale_kernel[grid](x, out, factor, len(x), x.stride(0), BLOCK=block)
    return out
