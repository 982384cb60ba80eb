"""Describe the results without computing them (write it)

Write top-k's fake: return empty values and indices with the shape, dtype and device
of the real ones, and contiguous as those are. `input` has no data to read.

First call `check_values(input, k, dim)`. It raises on a bad k or dim, and returns
the non-negative form of `dim`. `result_shape` takes that form. Ignore `options`.

Save, then run check("empty_results") in the lesson.
Stuck? Run hint("empty_results").
"""

from typing import Any

import torch
from torch import Tensor

from course_lib.topk.arguments import check_values


def result_shape(input: Tensor, k: int, dim: int) -> tuple[int, ...]:
    """`input`'s shape with k in place of the non-negative `dim`."""
    raise NotImplementedError


def empty_results(input: Tensor, k: int, dim: int, *options: Any) -> tuple[Tensor, Tensor]:
    """Tensors with the shapes, strides and dtypes of the results: all that a compiler needs."""
    raise NotImplementedError
