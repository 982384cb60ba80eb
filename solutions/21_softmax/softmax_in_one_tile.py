"""Softmax in one pass, from a blank file (solution)

The row stays in registers from the load to the store, so the kernel moves exactly what a
copy does. Padding is just more masked logits, and needs no code of its own.
"""

import torch
import triton
import triton.language as tl


def _one_tile(n: int) -> dict[str, int]:
    """A tile that holds `n` elements, and enough warps that a thread has about 16 of them."""
    block = triton.next_power_of_2(n)
    return {"BLOCK": block, "num_warps": min(max(block // (16 * 32), 1), 32)}


@triton.jit
def _one_tile_kernel(
    x: tl.tensor, y: tl.tensor, n: int, row_stride: int, column_stride: int, BLOCK: tl.constexpr
) -> None:
    row, j = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK).to(tl.int64)
    logits = tl.load(x + row * row_stride + j * column_stride, mask=j < n, other=-float("inf"))
    logits = logits.to(tl.float32)
    weights = tl.exp(logits - tl.max(logits, axis=0))
    tl.store(y + row * n + j, weights / tl.sum(weights, axis=0), mask=j < n)


def softmax_in_one_tile(x: torch.Tensor) -> torch.Tensor:
    """The softmax of each row of `x`, as a new row-major matrix of the same dtype."""
    rows, n = x.shape
    y = torch.empty(rows, n, dtype=x.dtype, device=x.device)
    _one_tile_kernel[(rows,)](x, y, n, *x.stride(), **_one_tile(n))
    return y
