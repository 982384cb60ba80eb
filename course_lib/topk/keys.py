"""The contract's order as integers, for plain torch code."""

import torch
from torch import Tensor

__all__ = ["bits_of", "ordered_keys", "values_at"]

_SIGNED = {2: torch.int16, 4: torch.int32, 8: torch.int64}
_INFINITY_BITS = {
    torch.float16: 0x7C00,
    torch.bfloat16: 0x7F80,
    torch.float32: 0x7F80_0000,
    torch.float64: 0x7FF0_0000_0000_0000,
}


def bits_of(input: Tensor) -> Tensor:
    """A view of floats as signed integers of their width. Integers are their own bits.

    >>> bits_of(torch.tensor([0.0, -0.0], dtype=torch.float16))
    tensor([     0, -32768], dtype=torch.int16)
    """
    return input.view(_SIGNED[input.itemsize]) if input.is_floating_point() else input


def ordered_keys(input: Tensor) -> Tensor:
    """Integers that compare as the contract compares `input`: NaNs tie on top, and -0.0 == 0.0.

    A float is a sign and a magnitude, and magnitudes already compare as integers. Every
    magnitude above infinity's is a NaN.

    >>> ordered_keys(torch.tensor([-1.0, -0.0, 0.0, torch.inf, -torch.nan], dtype=torch.float16))
    tensor([-15360,      0,      0,  31744,  31745], dtype=torch.int16)
    """
    if not input.is_floating_point():
        return input
    bits, nan = bits_of(input), _INFINITY_BITS[input.dtype] + 1
    magnitude = (bits & torch.iinfo(bits.dtype).max).clamp_(max=nan)
    keys = magnitude.mul_(bits.sign())
    if keys.is_cpu and keys.numel() > 0 and keys.aminmax().min > -nan:
        return keys  # no NaN has its sign bit set, so a CPU can skip its slowest step
    return keys.masked_fill_(keys == -nan, nan)


def values_at(input: Tensor, dim: int, indices: Tensor) -> Tensor:
    """`input.gather(dim, indices)`, bit for bit."""
    return bits_of(input).gather(dim, indices).view(input.dtype)
