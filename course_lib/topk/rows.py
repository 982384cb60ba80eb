"""A kernel sees a tensor as M rows of N elements. These helpers go there and back, by views."""

import math
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor


def normalise_dim(input: Tensor, dim: int) -> int | None:
    """The non-negative form of `dim`, or None if `input` has no such axis.

    >>> import torch
    >>> [normalise_dim(torch.empty(2, 3), dim) for dim in (-3, -2, -1, 0, 1, 2)]
    [None, 0, 1, 0, 1, None]
    """
    if not -input.ndim <= dim < input.ndim:
        return None
    return dim % input.ndim


def last_dim_row_major_ok(input: Tensor, dim: int) -> bool:
    """Whether `dim` is the last axis and `input` is contiguous: row r then starts at r * N.

    >>> import torch
    >>> x = torch.empty(2, 3)
    >>> last_dim_row_major_ok(x, -1), last_dim_row_major_ok(x, 0), last_dim_row_major_ok(x.T, -1)
    (True, False, False)
    """
    return normalise_dim(input, dim) == input.ndim - 1 and input.is_contiguous()


def flatten_last_dim(input: Tensor) -> Tensor:
    """`input` as (M, N) rows, never a copy: it raises if the leading axes do not merge.

    >>> import torch
    >>> flatten_last_dim(torch.empty(2, 3, 5)).shape, flatten_last_dim(torch.empty(5)).shape
    (torch.Size([6, 5]), torch.Size([1, 5]))
    """
    if input.ndim == 0:
        raise ValueError("a 0-d tensor has no last axis to make rows of")
    return input.view(math.prod(input.shape[:-1]), input.shape[-1])


def unflatten_last_dim(
    values: Tensor, indices: Tensor, input: Tensor, k: int
) -> tuple[Tensor, Tensor]:
    """Views of the (M, k) results with `input`'s leading shape.

    >>> import torch
    >>> values, indices = torch.empty(6, 4), torch.empty(6, 4, dtype=torch.int64)
    >>> unflatten_last_dim(values, indices, torch.empty(2, 3, 5), 4)[0].shape
    torch.Size([2, 3, 4])
    """
    shape = (*input.shape[:-1], k)
    return values.view(shape), indices.view(shape)


def without_autocast(like: Tensor) -> AbstractContextManager[object]:
    """For joining rows: under autocast, `cat` and `stack` refuse the other 16-bit dtype."""
    kind = like.device.type
    return torch.autocast(kind, enabled=False) if kind in ("cpu", "cuda") else nullcontext()
