"""Cut a key into digits (solution)

Flipping the sign bit adds half the range to every key, so that the least becomes
all zeros and the greatest all ones. The keys then order as their digits do. The
mask also removes the copies of the top bit that a signed shift brings in.
"""

from __future__ import annotations

import torch
import triton
import triton.language as tl

from course_lib.examples.selection import new
from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import lowest


@triton.jit
def digit_of(keys: tl.tensor, place: tl.tensor) -> tl.tensor:
    """Byte `place` of each key, from the top. The sign is flipped, so digits order as keys do."""
    shift = keys.dtype.primitive_bitwidth - 8 - 8 * place
    return ((keys ^ lowest(keys.dtype)) >> shift).to(tl.int32) & 255


@triton.jit(do_not_specialize=["place"])
def digits_kernel(keys: tl.const, out: tl.tensor, place: int, N: tl.constexpr) -> None:
    i = tl.arange(0, N)
    tl.store(out + i, digit_of(tl.load(keys + i), place))


def try_digit_of(keys: torch.Tensor, place: int) -> torch.Tensor:
    out = new(keys, len(keys))
    digits_kernel[(1,)](ConstTensorWrapper(keys), out, place, len(keys))
    return out
