"""Forward and backward (write it)

Write both methods, and a Triton kernel for the backward. The forward may call
`softmax_in_one_tile`. `x` and `dy` are float32, with any strides and up to 32,768 columns.

Budget: one pass over `x` and one over `dy`.

Save, then run check("softmax_with_a_gradient") in the lesson.
Stuck? Run hint("softmax_with_a_gradient").
"""

from typing import Any

import torch
import triton
import triton.language as tl

from course_lib.examples.softmax.in_triton import softmax_in_one_tile


class Softmax(torch.autograd.Function):
    """`Softmax.apply(x)` is the softmax of each row of a matrix, and has a gradient."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        """Return the probabilities, and save in `ctx` what `backward` needs."""
        raise NotImplementedError

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        """Return the gradient of the logits, given that of the probabilities."""
        raise NotImplementedError
