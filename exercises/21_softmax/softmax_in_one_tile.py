"""Softmax in one pass, from a blank file (write it)

Write the launcher and its Triton kernel. `x` is a float32 or bfloat16 matrix with any
strides, and up to 32,768 columns. Logits may be huge or masked, but in this lesson every
row has at least one that is finite.

Budget: one pass over `x`.

Save, then run check("softmax_in_one_tile") in the lesson.
Stuck? Run hint("softmax_in_one_tile").
"""

import torch
import triton
import triton.language as tl


def softmax_in_one_tile(x: torch.Tensor) -> torch.Tensor:
    """The softmax of each row of `x`, as a new row-major matrix of the same dtype."""
    raise NotImplementedError
