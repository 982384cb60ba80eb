"""Keep only the better half (write it)

Return the K greatest of each row of `x`, descending, as a (rows, K) tile. Sort
runs of K with `bitonic_sort`, then halve the row until one run is left. K may be
1, or the whole row. `log2` works on constants, such as `x.shape[1] // K`.

Budget: the comparators that this method needs, so no sorting of the whole row.

Save, then run check("bitonic_topk") in the lesson.
Stuck? Run hint("bitonic_topk").
"""

from __future__ import annotations

import torch
import triton
import triton.language as tl

from course_lib.examples.networks import on_tile
from course_lib.topk.triton_helpers import bitonic_merge, bitonic_sort, log2


@triton.jit
def bitonic_topk(x: tl.tensor, K: tl.constexpr) -> tl.tensor:
    """The K greatest of each row, descending (Shanbhag, Pirk and Madden, 2018).

    The elementwise maximum of two opposite runs is their better half, and is bitonic.
    """
    raise NotImplementedError


def try_bitonic_topk(x: torch.Tensor, k: int) -> torch.Tensor:
    return on_tile(bitonic_topk, x, k, width=k)
