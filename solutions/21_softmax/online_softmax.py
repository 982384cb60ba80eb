"""Online softmax in Triton (solution)

After every turn, (maximum, total) is the summary of all the tiles so far. The price of
the saved pass is one more `exp` for each tile, and arithmetic is what we have to spare.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def online_kernel(x: tl.tensor, y: tl.tensor, n: int, row_stride: int, BLOCK: tl.constexpr) -> None:
    """Program r writes row r of `y`. It walks along that row of `x`, `BLOCK` logits at a time."""
    x += tl.program_id(0).to(tl.int64) * row_stride
    y += tl.program_id(0).to(tl.int64) * n

    maximum, total = -float("inf"), 0.0
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        logits = tl.load(x + j, mask=j < n, other=-float("inf"))
        higher = tl.maximum(maximum, tl.max(logits, axis=0))
        shift = tl.where(higher == -float("inf"), 0.0, higher)
        total = total * tl.exp(maximum - shift) + tl.sum(tl.exp(logits - shift), axis=0)
        maximum = higher

    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        tl.store(y + j, tl.exp(tl.load(x + j, mask=j < n) - maximum) / total, mask=j < n)


def online_softmax(x: torch.Tensor, block: int = 4096) -> torch.Tensor:
    """The softmax of each row of a float32 matrix, whose rows' elements lie side by side."""
    rows, n = x.shape
    y = torch.empty(rows, n, device=x.device)
    online_kernel[(rows,)](x, y, n, x.stride(0), BLOCK=block, num_warps=8)
    return y
