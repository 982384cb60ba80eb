"""Forward and backward (solution)

`sum(y * dy)` is the average of `dy`, weighted by the probabilities. A logit's gradient
says how far its own `dy` is from that average, so a row's gradients add up to 0: moving
all the logits together changes nothing. A masked logit has `y = 0`, and gets exactly 0.
"""

from typing import Any

import torch
import triton
import triton.language as tl

from course_lib.examples.softmax.in_triton import softmax_in_one_tile


def _one_tile(n: int) -> dict[str, int]:
    """A tile that holds `n` elements, and enough warps that a thread has about 16 of them."""
    block = triton.next_power_of_2(n)
    return {"BLOCK": block, "num_warps": min(max(block // (16 * 32), 1), 32)}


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
