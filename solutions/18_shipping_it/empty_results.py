"""Describe the results without computing them (solution)

The compiler plans the code after the call from this description alone, so it must
match the kernel in every detail, strides included. It only copies sizes and never
branches on them, which lets one graph serve every N and k.
"""

from typing import Any

import torch
from torch import Tensor

from course_lib.topk.arguments import check_values


def result_shape(input: Tensor, k: int, dim: int) -> tuple[int, ...]:
    """`input`'s shape with k in place of the non-negative `dim`."""
    return tuple(k if axis == dim else size for axis, size in enumerate(input.shape))


def empty_results(input: Tensor, k: int, dim: int, *options: Any) -> tuple[Tensor, Tensor]:
    """Tensors with the shapes, strides and dtypes of the results: all that a compiler needs."""
    shape = result_shape(input, k, check_values(input, k, dim))
    return input.new_empty(shape), input.new_empty(shape, dtype=torch.int64)
