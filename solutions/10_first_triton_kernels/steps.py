"""Find two bugs that a GPU would not report (solution)

With 1,025 elements there are 1,024 steps, a whole number of tiles, which hid both
bugs. Rounding the grid down leaves the tail of `out` as `torch.empty` found it.
And for i = n - 1 it loaded x[n]: its value was never stored, so the result
was right, until the day that `x` ended where the GPU's memory did.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def steps_kernel(x: tl.tensor, out: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    """`x` has n elements, and `out` has n - 1."""
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    here = tl.load(x + i, mask=i < n)
    after = tl.load(x + i + 1, mask=i < n - 1)
    tl.store(out + i, after - here, mask=i < n - 1)


def steps(x: torch.Tensor, block: int = 256) -> torch.Tensor:
    """`x[1:] - x[:-1]`, for a 1-D tensor with at least two elements."""
    out = torch.empty(len(x) - 1, device=x.device)
    grid = (triton.cdiv(len(out), block),)
    steps_kernel[grid](x.contiguous(), out, len(x), BLOCK=block)
    return out
