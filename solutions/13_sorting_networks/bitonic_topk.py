"""Keep only the better half (solution)

The maximum is the first step of a merge of 2K elements, with the losing half
thrown away. What is left is bitonic, so a merge makes runs of it again, and they
alternate, ready for the next round. The rounds halve in size, so all of them
together cost no more than twice the first.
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
    x = bitonic_sort(x, K)
    for _ in tl.static_range(log2(x.shape[1] // K)):
        better = tl.max(tl.reshape(x, (x.numel // (2 * K), 2, K)), axis=1)
        x = bitonic_merge(tl.reshape(better, (x.shape[0], x.shape[1] // 2)), K)
    return x


def try_bitonic_topk(x: torch.Tensor, k: int) -> torch.Tensor:
    return on_tile(bitonic_topk, x, k, width=k)
