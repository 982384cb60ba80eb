"""Run a whole step of comparators at once (solution)

The two partners differ in `comes_first` and agree in `descending`, so exactly one
wants the greater value and no value is lost. If they are equal, it does not
matter who takes which.
"""

from __future__ import annotations

import torch
import triton
import triton.language as tl

from course_lib.examples.networks import on_tile
from course_lib.topk.triton_helpers import partner


@triton.jit
def compare_exchange(x: tl.tensor, DISTANCE: tl.constexpr, RUN: tl.constexpr) -> tl.tensor:
    """Put each pair of elements DISTANCE apart in the order of the run that holds it."""
    i = tl.arange(0, x.shape[1])[None, :]
    comes_first, descending = (i & DISTANCE) == 0, (i & RUN) == 0
    other = partner(x, DISTANCE)
    return tl.where((x > other) == (comes_first == descending), x, other)


def try_compare_exchange(x: torch.Tensor, distance: int, run: int) -> torch.Tensor:
    return on_tile(compare_exchange, x, distance, run)
