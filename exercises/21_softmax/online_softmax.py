"""Online softmax in Triton (write it)

Write the kernel, for rows of any length. A row may begin with whole tiles of masked
logits.

Budget: two passes over `x`.

Save, then run check("online_softmax") in the lesson.
Stuck? Run hint("online_softmax").
"""

import torch
import triton
import triton.language as tl


@triton.jit
def online_kernel(x: tl.tensor, y: tl.tensor, n: int, row_stride: int, BLOCK: tl.constexpr) -> None:
    """Program r writes row r of `y`. It walks along that row of `x`, `BLOCK` logits at a time."""
    raise NotImplementedError


def online_softmax(x: torch.Tensor, block: int = 4096) -> torch.Tensor:
    """The softmax of each row of a float32 matrix, whose rows' elements lie side by side."""
    rows, n = x.shape
    y = torch.empty(rows, n, device=x.device)
    online_kernel[(rows,)](x, y, n, x.stride(0), BLOCK=block, num_warps=8)
    return y
