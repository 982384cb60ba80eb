"""Find the threshold a bit at a time (solution)

This is a binary search over all possible keys for the greatest that k keys reach.
It may stop as soon as exactly k do: the threshold then lies between the winners
and the rest, and it does not matter where.
"""

from __future__ import annotations

import torch
import triton
import triton.language as tl

from course_lib.examples.selection import new
from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import lowest


@triton.jit
def find_threshold(keys: tl.tensor, k: tl.tensor) -> tl.tensor:
    """A key that at least k of `keys` reach and at most k exceed, built from its top bit down."""
    threshold = tl.full((), lowest(keys.dtype), keys.dtype)
    bit = tl.full((), keys.dtype.primitive_bitwidth - 1, keys.dtype)
    reaching = tl.full((), keys.numel, tl.int32)
    while (bit >= 0) & (reaching > k):  # once exactly k reach it, the lower bits do not matter
        trial = threshold ^ (tl.full((), 1, keys.dtype) << bit)
        count = tl.sum((keys >= trial).to(tl.int32))
        threshold = tl.where(count >= k, trial, threshold)
        reaching = tl.where(count >= k, count, reaching)
        bit -= 1
    return threshold


@triton.jit(do_not_specialize=["k"])
def threshold_kernel(keys: tl.const, out: tl.tensor, k: int, N: tl.constexpr) -> None:
    tl.store(out, find_threshold(tl.load(keys + tl.arange(0, N)), k))


def try_find_threshold(keys: torch.Tensor, k: int) -> torch.Tensor:
    out = new(keys, 1, keys.dtype)
    threshold_kernel[(1,)](ConstTensorWrapper(keys), out, k, len(keys))
    return out
