"""Sort a bitonic stretch (write it)

Every stretch of RUN elements in `x` is bitonic. Sort them all: the first
descending, the second ascending, and so on. Use
`compare_exchange(x, DISTANCE, RUN)`, `log2(RUN)`, and `tl.static_range`, whose
counter is a constant.

Save, then run check("bitonic_merge") in the lesson.
Stuck? Run hint("bitonic_merge").
"""

from __future__ import annotations

import torch
import triton
import triton.language as tl

from course_lib.examples.networks import on_tile
from course_lib.topk.triton_helpers import compare_exchange, log2


@triton.jit
def bitonic_merge(x: tl.tensor, RUN: tl.constexpr) -> tl.tensor:
    """Turn each bitonic stretch of RUN elements into a sorted run, in log2(RUN) steps."""
    raise NotImplementedError


def try_bitonic_merge(x: torch.Tensor, run: int) -> torch.Tensor:
    return on_tile(bitonic_merge, x, run)
