"""Cut a key into digits (write it)

Return byte number `place` of each key, where place 0 is the top byte, as an int32
from 0 to 255. Negative keys must get lower top digits than the others. A key has
`keys.dtype.primitive_bitwidth` bits: 8, 16, 32 or 64.

Save, then run check("digit_of") in the lesson.
Stuck? Run hint("digit_of").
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
    raise NotImplementedError


@triton.jit(do_not_specialize=["place"])
def digits_kernel(keys: tl.const, out: tl.tensor, place: int, N: tl.constexpr) -> None:
    i = tl.arange(0, N)
    tl.store(out + i, digit_of(tl.load(keys + i), place))


def try_digit_of(keys: torch.Tensor, place: int) -> torch.Tensor:
    out = new(keys, len(keys))
    digits_kernel[(1,)](ConstTensorWrapper(keys), out, place, len(keys))
    return out
