"""Turn floats into integer keys (solution)

Magnitudes already order as integers, and negating them turns the negative floats
the right way round. Both zeros have magnitude 0, and -0 is 0. The test for NaN
looks at the magnitude, so it ignores the sign, and one key for all NaNs makes
them tie.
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
    bits = x.to(key_type(x.dtype), bitcast=True)
    magnitude = bits & highest(x.dtype)
    key = tl.where(bits < 0, -magnitude, magnitude)
    return tl.where(magnitude > infinity_bits(x.dtype), highest(x.dtype), key)


@triton.jit
def float_keys_kernel(x: tl.const, out: tl.tensor, n: int) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + i, float_key(tl.load(x + i, mask=i < n)), mask=i < n)


def float_keys(x: torch.Tensor) -> torch.Tensor:
    """`float_key` of each element of a vector."""
    out = torch.empty(len(x), dtype=bits_of(x).dtype, device=x.device)
    float_keys_kernel[(triton.cdiv(len(x), 128),)](ConstTensorWrapper(x.contiguous()), out, len(x))
    return out
