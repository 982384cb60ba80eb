"""Checks of topk's arguments. Each raises what `torch.topk` raises for the same mistake."""

import operator
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from course_lib.topk import torch_compat
from course_lib.topk.rows import normalise_dim

__all__ = ["check_values"]

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
DTYPES = FLOATS + INTEGERS
BACKENDS = ("cute", "triton", "reference")  # fastest first


def _wrong_type(name: str, expected: str, value: object, function: str = "topk") -> TypeError:
    kind = type(value).__name__
    return TypeError(f"{function}(): argument '{name}' must be {expected}, not {kind}")


def as_int(name: str, value: Any, function: str = "topk") -> int:
    """`value` as an int. NumPy's integers and one-element integer tensors count; bools do not."""
    if isinstance(value, bool):
        raise _wrong_type(name, "int", value, function)
    if isinstance(value, (int, torch.SymInt)):
        return value  # type: ignore[return-value]
    try:
        return operator.index(value)
    except TypeError:
        raise _wrong_type(name, "int", value, function) from None


def check_types(input: Any, k: Any, dim: Any, largest: Any, sorted: Any) -> tuple[int, int]:
    """Refuse an argument of the wrong type. Returns k and dim as ints."""
    if not isinstance(input, Tensor):
        raise _wrong_type("input", "Tensor", input)
    k, dim = as_int("k", k), as_int("dim", dim)
    for name, flag in (("largest", largest), ("sorted", sorted)):
        if not isinstance(flag, bool):
            raise _wrong_type(name, "bool", flag)
    if input.layout != torch.strided or input.is_nested:
        raise NotImplementedError("topk takes dense tensors only, not sparse or nested ones")
    return k, dim


def either_dim(dim: Any, axis: Any) -> Any:
    """`axis`, which stands for `dim`, unless `dim` has been given too."""
    if dim != -1:
        raise TypeError("topk() got both 'dim' and 'axis', which are two names for one argument")
    return axis


def check_backend(backend: Any) -> None:
    """Refuse a name that is no backend's."""
    if backend is not None and backend not in BACKENDS:
        raise ValueError(f"backend must be None or one of {BACKENDS}, not {backend!r}")


def check_dim(input: Tensor, dim: int) -> int:
    """The non-negative form of `dim`. A 0-d tensor counts as one row of one element."""
    axis = normalise_dim(input, dim)
    if axis is not None:
        return axis
    if input.ndim == 0 and dim in (-1, 0):
        return 0
    rank = max(input.ndim, 1)
    raise IndexError(
        f"Dimension out of range (expected to be in range of [{-rank}, {rank - 1}], but got {dim})"
    )


class UnorderedDtype(NotImplementedError, TypeError):
    """For bool and complex. PyTorch's versions raise `RuntimeError` or one of these two bases."""


def check_dtype(input: Tensor) -> None:
    """Refuse elements that have no order, or that `torch.topk` does not take either."""
    if input.dtype == torch.bool or input.is_complex():
        kind = "complex" if input.is_complex() else "bool"
        raise UnorderedDtype(f"topk does not support {kind} dtypes")
    if input.dtype not in DTYPES:
        raise NotImplementedError(f"topk is not implemented for {input.dtype}")


def check_k(k: int, n: int) -> None:
    """Refuse a k that a row of n elements cannot give."""
    for holds in (k >= 0, k <= n):
        if holds is not True:  # PyTorch's check takes symbolic sizes, but imports SymPy to do so
            torch_compat.check(
                holds, lambda: f"selected index k out of range: k is {k}, of {n} elements"
            )


def check_values(input: Tensor, k: int, dim: int) -> int:
    """Refuse a dim, k or dtype that has no answer. Returns the non-negative form of `dim`."""
    dim = check_dim(input, dim)
    check_k(k, input.shape[dim] if input.ndim else 1)
    check_dtype(input)
    return dim


def result_shape(input: Tensor, k: int, dim: int) -> tuple[int, ...]:
    """`input`'s shape with k in place of the non-negative `dim`."""
    return tuple(k if axis == dim else size for axis, size in enumerate(input.shape))


def check_out(input: Tensor, out: Any) -> None:
    """Refuse an `out` that cannot hold the results, before anything is written."""
    if not isinstance(out, (tuple, list)):
        raise _wrong_type("out", "tuple of Tensors", out)
    if len(out) != 2:
        raise TypeError(f"expected tuple of 2 elements but got {len(out)}")
    for tensor, dtype in zip(out, (input.dtype, torch.int64), strict=True):
        if not isinstance(tensor, Tensor):
            raise _wrong_type("out", "tuple of Tensors", tensor)
        if torch.is_grad_enabled() and (input.requires_grad or tensor.requires_grad):
            raise RuntimeError(
                "topk(): functions with out=... arguments don't support automatic "
                "differentiation, but one of the arguments requires grad."
            )
        if tensor.dtype != dtype:
            raise RuntimeError(
                f"Expected out tensor to have dtype {dtype}, but got {tensor.dtype} instead"
            )
        if tensor.device != input.device:
            raise RuntimeError(
                f"Expected out tensor to have device {input.device}, "
                f"but got {tensor.device} instead"
            )
        axes = zip(tensor.shape, tensor.stride(), strict=True)
        if tensor.numel() > 0 and any(size > 1 and stride == 0 for size, stride in axes):
            raise RuntimeError(
                "unsupported operation: more than one element of the written-to tensor refers "
                "to a single memory location"
            )
    if out[0] is out[1]:
        raise RuntimeError(
            "topk(): out needs one tensor for the values and another for the indices"
        )


def fill_out(out: Sequence[Tensor], results: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Copy finished results into `out`, unless they are there. It may overlap the input."""
    values, indices = out
    if results[0] is values:
        return values, indices
    for tensor, result in zip(out, results, strict=True):
        if tensor.shape != result.shape:
            if tensor.numel() > 0:
                warnings.warn(
                    f"An output with one or more elements was resized since it had shape "
                    f"{list(tensor.shape)}, which does not match the required output shape "
                    f"{list(result.shape)}.",
                    stacklevel=3,
                )
            tensor.resize_(result.shape)
        tensor.copy_(result)
    return values, indices
