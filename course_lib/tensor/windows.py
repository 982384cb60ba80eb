"""Questions about a *window*: flat sizes and non-negative strides, as PyTorch has them."""

import math
from collections.abc import Sequence

__all__ = ["INT32_MAX", "INT64_MAX", "check_window", "fits_int32", "fits_int64", "last_offset"]

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1


def last_offset(sizes: Sequence[int], strides: Sequence[int]) -> int:
    """The highest offset of a window that is not empty.

    >>> last_offset((3, 4), (10, 2))
    26
    """
    return sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))


def check_window(sizes: Sequence[int], strides: Sequence[int], offset: int, length: float) -> None:
    """Raise unless the window is well formed and lies inside a storage of `length` elements.

    >>> check_window((2, 3), (3, 1), 4, 10)
    >>> check_window((2, 3), (3, 1), 5, 10)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    IndexError: ... reaches element 10, but the storage has only 10
    """
    window = f"size {tuple(sizes)} with stride {tuple(strides)} from offset {offset}"
    if len(sizes) != len(strides):
        raise ValueError(f"{window}: each size needs one stride")
    if min(*sizes, *strides, offset, 0) < 0:
        raise ValueError(f"{window}: sizes, strides and the offset cannot be negative")
    if 0 in sizes:
        return  # it has no elements, so none is outside
    last = offset + last_offset(sizes, strides)
    if last >= length:
        raise IndexError(f"{window} reaches element {last}, but the storage has only {length}")


def fits_int32(sizes: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether every size and stride, the element count and the last offset are below 2**31.

    >>> fits_int32((3,), (2**29,)), fits_int32((3,), (2**30,))
    (True, False)
    """
    count, last = 1, 0
    for dimension, size in enumerate(sizes):
        stride = strides[dimension]
        if size > INT32_MAX or stride > INT32_MAX:
            return False
        count *= size
        last += (size - 1) * stride
    return count == 0 or (count <= INT32_MAX and last <= INT32_MAX)


def fits_int64(sizes: Sequence[int], strides: Sequence[int], offset: int) -> bool:
    """Whether every number, and the element count, is one that PyTorch can hold.

    PyTorch multiplies the sizes from the left, in 64 unsigned bits: a later 0 comes too late.

    >>> fits_int64((2**31, 2**31), (0, 0), 0), fits_int64((2**32, 2**31), (0, 0), 0)
    (True, False)
    """
    before_a_zero = sizes[: sizes.index(0)] if 0 in sizes else sizes
    largest = max(*sizes, *strides, offset, math.prod(sizes))
    return largest <= INT64_MAX and math.prod(before_a_zero) < 2**64
