"""Run a whole step of comparators at once (write it)

Element i is paired with element i ^ DISTANCE of its row. In the first RUN
elements, the greater of each pair goes first; in the next RUN, the lesser; and so
on in turn. Return the new tile. Both numbers are powers of two, DISTANCE < RUN.

Save, then run check("compare_exchange") in the lesson.
Stuck? Run hint("compare_exchange").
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
    raise NotImplementedError


def try_compare_exchange(x: torch.Tensor, distance: int, run: int) -> torch.Tensor:
    return on_tile(compare_exchange, x, distance, run)
