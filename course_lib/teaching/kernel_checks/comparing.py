"""Comparing tensors, and saying who stored the first wrong element."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking.runner import Failed, equal

if TYPE_CHECKING:
    from torch import Tensor

EXCERPT = 8  # elements shown of a long result

culprits: list[Callable[[Tensor, tuple[int, ...]], tuple[str, int | None] | None]] = []
"""A runner may leave a function here that says who stored an element, and at which line."""


def same_tensors(expected: Any, actual: Any) -> bool:
    """For `Exercise.same`: equal element by element, where NaN equals NaN."""
    return _compare(expected, actual, "result", 0)


def close_tensors(expected: Any, actual: Any) -> bool:
    """For `Exercise.same`: as `same_tensors`, but floats may differ by rounding (1e-4)."""
    return _compare(expected, actual, "result", 1e-4)


def describe_case(*case: Any) -> str:
    """For `Exercise.describe`: a small tensor by its values, a large one by shape and strides.

    >>> import torch
    >>> describe_case(torch.arange(3), torch.zeros(9, 5).T, 8)
    'tensor([0, 1, 2]), float32 tensor of shape (5, 9) and strides (1, 5), 8'
    """
    return ", ".join(map(_describe, case))


def _describe(value: Any) -> str:
    if isinstance(value, list):
        return f"[{describe_case(*value)}]"
    if hasattr(value, "stride") and (value.numel() > 12 or not value.is_contiguous()):
        dtype = str(value.dtype).removeprefix("torch.")
        return f"{dtype} tensor of shape {tuple(value.shape)} and strides {value.stride()}"
    return repr(value)


def _compare(expected: Any, actual: Any, name: str, tolerance: float) -> bool:
    import torch

    if isinstance(expected, list | tuple):
        if not isinstance(actual, list | tuple) or len(actual) != len(expected):
            raise Failed(f"The {name} should be a sequence of {len(expected)} items.")
        pairs = enumerate(zip(expected, actual, strict=True))
        return all(_compare(e, a, f"{name}[{i}]", tolerance) for i, (e, a) in pairs)
    if not isinstance(expected, torch.Tensor):
        return equal(expected, actual)
    if not isinstance(actual, torch.Tensor):
        raise Failed(f"The {name} should be a tensor, not {type(actual).__name__}.")
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        want, got = (f"{t.dtype} of shape {tuple(t.shape)}" for t in (expected, actual))
        raise Failed(f"The {name} should be {want}, not {got}.")
    if expected.is_floating_point():
        wrong = ~torch.isclose(actual, expected, tolerance, tolerance, equal_nan=True)
    else:
        wrong = actual != expected
    if not wrong.any():
        return True
    index = tuple(wrong.nonzero()[0].tolist())
    got, want = (_number(tensor[index].item()) for tensor in (actual, expected))
    message = (
        f"{name}{list(index)} is {got}, where {want} is expected; "
        f"{int(wrong.sum()):,} of {wrong.numel():,} elements differ."
    )
    failure = _with_culprit(message, actual, index)
    if expected.numel() > 2 * EXCERPT:
        failure.excerpts = _around(expected, index, name), _around(actual, index, name)
    raise failure


def _around(tensor: Tensor, index: tuple[int, ...], name: str) -> str:
    """A few neighbours of one element, along the last axis.

    >>> import torch
    >>> _around(torch.arange(60).view(2, 30), (1, 9), "result")
    'result[1, 6:14] = [36, 37, 38, 39, 40, 41, 42, 43]'
    """
    *row, column = index
    start = max(0, min(column - 3, tensor.shape[-1] - EXCERPT))
    values = tensor[tuple(row)][start : start + EXCERPT].tolist()
    where = ", ".join([*map(str, row), f"{start}:{start + len(values)}"])
    return f"{name}[{where}] = [{', '.join(map(_number, values))}]"


def _number(value: float) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _with_culprit(message: str, actual: Tensor, index: tuple[int, ...]) -> Failed:
    for find in culprits:
        if found := find(actual, index):
            return Failed(f"{message} It was stored by {found[0]}.", line=found[1])
    return Failed(message)
