"""Read each row once (solution)

A loaded tile is in registers, where using it a second time costs next to nothing.
What lies past the end must be neutral for both reductions, and no one number is, so
`tl.where` gives the minimum padding of its own.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def row_spread_kernel(x: tl.tensor, out: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    """Store the largest element of this program's row, less its smallest, in `out[row]`."""
    row = tl.program_id(0)
    most = tl.full((BLOCK,), float("-inf"), tl.float32)
    least = tl.full((BLOCK,), float("inf"), tl.float32)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        values = tl.load(x + row * n + j, mask=j < n, other=float("-inf"))
        most = tl.maximum(most, values)
        least = tl.minimum(least, tl.where(j < n, values, float("inf")))
    tl.store(out + row, tl.max(most, axis=0) - tl.min(least, axis=0))


def row_spread(x: torch.Tensor, block: int = 1024) -> torch.Tensor:
    """`x.amax(dim=1) - x.amin(dim=1)`, for a matrix with no NaN."""
    rows, n = x.shape
    out = torch.empty(rows, device=x.device)
    row_spread_kernel[(rows,)](x.contiguous(), out, n, BLOCK=block)
    return out
