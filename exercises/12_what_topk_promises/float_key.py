"""Turn floats into integer keys (write it)

Fill in `float_key`. It returns a tile of signed integers as wide as the floats `x`,
which compare as the contract compares `x`. Any keys with that order pass.

For float16, bfloat16 and float32 alike, these are imported for you:

    key_type(x.dtype)        the signed integer type of the same width
    highest(x.dtype)         every bit set but the sign
    infinity_bits(x.dtype)   the bits of +inf

Save, then run check("float_key") in the lesson.
Stuck? Run hint("float_key").
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.keys import bits_of
from course_lib.topk.triton_helpers import highest, infinity_bits, key_type


@triton.jit
def float_key(x: tl.tensor) -> tl.tensor:
    """Signed integers in the order of the floats `x`; both zeros tie, and all NaNs tie on top.

    A float is a sign and a magnitude, and magnitudes already order as integers do.
    """
    raise NotImplementedError


@triton.jit
def float_keys_kernel(x: tl.const, out: tl.tensor, n: int) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + i, float_key(tl.load(x + i, mask=i < n)), mask=i < n)


def float_keys(x: torch.Tensor) -> torch.Tensor:
    """`float_key` of each element of a vector."""
    out = torch.empty(len(x), dtype=bits_of(x).dtype, device=x.device)
    float_keys_kernel[(triton.cdiv(len(x), 128),)](ConstTensorWrapper(x.contiguous()), out, len(x))
    return out
