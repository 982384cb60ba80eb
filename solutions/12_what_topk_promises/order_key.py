"""Mend the keys for the smallest (solution)

There is one more negative integer than positive, so negating the least overflows
and gives the least again: the best candidate for smallest would come last.
Flipping every bit gives -1 - key, which reverses the whole range exactly.
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import float_key, key_type, lowest


@triton.jit
def order_key(x: tl.tensor, LARGEST: tl.constexpr) -> tl.tensor:
    """Signed integers as wide as `x`, of any type, in which the better element is the greater."""
    if x.dtype.is_floating():
        key = float_key(x)
    elif x.dtype.is_int_unsigned():
        key = x.to(key_type(x.dtype), bitcast=True) ^ lowest(x.dtype)
    else:
        key = x
    if not LARGEST:
        key = key ^ -1  # reverses the order; negation would leave the least integer where it is
    return key


@triton.jit
def order_keys_kernel(x: tl.const, out: tl.tensor, n: int, LARGEST: tl.constexpr) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + i, order_key(tl.load(x + i, mask=i < n), LARGEST), mask=i < n)


def order_keys(x: torch.Tensor, largest: bool) -> torch.Tensor:
    """`order_key` of each element of a vector, widened to int64."""
    out = torch.empty(len(x), dtype=torch.int64, device=x.device)
    grid = (triton.cdiv(len(x), 128),)
    order_keys_kernel[grid](ConstTensorWrapper(x.contiguous()), out, len(x), LARGEST=largest)
    return out
