"""The same in Triton, from a blank file (write it)

Write the launcher and its kernel. `x` is a contiguous float32 matrix of up to 1,024
rows, which need not be a power of two. A program takes `block` columns. Pass
`num_warps=num_warps` in the launch.

Budget: one pass over `x`.

Save, then run check("triton_norm") in the lesson.
Stuck? Run hint("triton_norm").
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper


def triton_norm(x: torch.Tensor, block: int = 32, num_warps: int = 8) -> torch.Tensor:
    """`x`, which is contiguous, with each column divided by its root mean square."""
    raise NotImplementedError
