"""Mend the keys for the smallest (find the bug)

`order_key` extends your keys to integers, and to `largest=False`: the better
element always gets the greater key. It is right for all floats, and for all but one
value of each integer type. Find that value, and mend the function.
`lowest(dtype)` is the least signed integer of that width: only its top bit is set.

Save, then run check("order_key") in the lesson.
Stuck? Run hint("order_key").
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
        key = -key  # reverses the order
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
