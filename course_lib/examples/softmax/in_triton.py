"""Softmax in Triton: in one pass if a row fits a tile, in two if not, and its gradient."""

from typing import Any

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


@triton.jit
def _backward_kernel(
    y: tl.tensor,
    dy: tl.tensor,
    dx: tl.tensor,
    n: int,
    row_stride: int,
    column_stride: int,
    BLOCK: tl.constexpr,
) -> None:
    row, j = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK).to(tl.int64)
    p = tl.load(y + row * n + j, mask=j < n, other=0.0).to(tl.float32)
    g = tl.load(dy + row * row_stride + j * column_stride, mask=j < n, other=0.0).to(tl.float32)
    tl.store(dx + row * n + j, p * (g - tl.sum(p * g, axis=0)), mask=j < n)


class Softmax(torch.autograd.Function):
    """`Softmax.apply(x)` is the softmax of each row of a matrix, and has a gradient."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        """Return the probabilities, and save in `ctx` what `backward` needs."""
        y = softmax_in_one_tile(x)
        ctx.save_for_backward(y)
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        """Return the gradient of the logits, given that of the probabilities."""
        (y,) = ctx.saved_tensors
        rows, n = y.shape
        dx = torch.empty_like(y)
        _backward_kernel[(rows,)](y, dy, dx, n, *dy.stride(), **_one_tile(n))
        return dx
