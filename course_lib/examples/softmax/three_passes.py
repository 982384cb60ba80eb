"""Softmax as the formula reads: find the maximum, then the total, then divide."""

import torch
import triton
import triton.language as tl


@triton.jit
def three_passes_kernel(x: tl.tensor, y: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    x += tl.program_id(0).to(tl.int64) * n
    y += tl.program_id(0).to(tl.int64) * n

    maxima = tl.full((BLOCK,), -float("inf"), tl.float32)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        maxima = tl.maximum(maxima, tl.load(x + j, mask=j < n, other=-float("inf")))
    maximum = tl.max(maxima, axis=0)

    totals = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        totals += tl.exp(tl.load(x + j, mask=j < n, other=-float("inf")) - maximum)
    total = tl.sum(totals, axis=0)

    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        tl.store(y + j, tl.exp(tl.load(x + j, mask=j < n) - maximum) / total, mask=j < n)


def three_passes(x: torch.Tensor, block: int = 4096) -> torch.Tensor:
    """The softmax of each row of a contiguous float32 matrix."""
    y = torch.empty_like(x)
    three_passes_kernel[(len(x),)](x, y, x.shape[1], BLOCK=block, num_warps=8)
    return y
