"""Find the threshold a bit at a time (write it)

Return a scalar of the keys' type that at least k keys reach and at most k exceed.
The k-th greatest key is always one. Keys are signed, of 8 to 64 bits. A variable
keeps its type through a loop, so make scalars with `tl.full((), n, keys.dtype)`.

Save, then run check("find_threshold") in the lesson.
Stuck? Run hint("find_threshold").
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
    raise NotImplementedError


@triton.jit(do_not_specialize=["k"])
def threshold_kernel(keys: tl.const, out: tl.tensor, k: int, N: tl.constexpr) -> None:
    tl.store(out, find_threshold(tl.load(keys + tl.arange(0, N)), k))


def try_find_threshold(keys: torch.Tensor, k: int) -> torch.Tensor:
    out = new(keys, 1, keys.dtype)
    threshold_kernel[(1,)](ConstTensorWrapper(keys), out, k, len(keys))
    return out
