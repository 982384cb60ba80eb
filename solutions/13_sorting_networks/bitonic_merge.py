"""Sort a bitonic stretch (solution)

After the step at distance d, every stretch of d elements is bitonic and holds the
right values for its place. At d = 1 the stretches are single elements.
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
    for step in tl.static_range(1, log2(RUN) + 1):
        x = compare_exchange(x, RUN >> step, RUN)
    return x


def try_bitonic_merge(x: torch.Tensor, run: int) -> torch.Tensor:
    return on_tile(bitonic_merge, x, run)
