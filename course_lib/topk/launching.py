"""From a tensor to a launch, in as few steps as Python allows: a small kernel takes 2 us.

A backend makes a *plan*, which starts its kernels on bare addresses. A *launcher* takes tensors:
it finds the plan for their range of shapes, allocates the results and runs the plan.
"""

import functools
import os
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from course_lib.topk.ranges import Sizes, kind_of_rows, result_layout, row_counts_for, sizes_of
from course_lib.topk.torch_compat import address_of, allocator

ALIGNMENT = 16  # bytes: the widest load or store
MOST_REMEMBERED = 4096  # shapes, or plans, in one launcher

Results = tuple[Tensor, Tensor]
Plan = Callable[[int, int, int, Sizes], None]  # the addresses of the scores, values and indices


class Launcher(Protocol):
    def __call__(self, input: Tensor, k: int = ..., out: Sequence[Tensor] | None = ...) -> Results:
        """The top k. The results are `out` itself if they could be written there, or else new."""


def dependent_launch() -> bool:
    """Whether a kernel may overlap its neighbours on the stream, on cards that can."""
    return os.environ.get("COURSE_LIB_DEPENDENT_LAUNCH") != "0"


def run_plan(plan: Plan, input: Tensor, k: int, dim: int) -> Results:
    """Run a plan once, on a tensor in its range."""
    layout, new = result_layout(input.shape, k, dim), allocator(input.device)
    values, indices = new(*layout, input.dtype), new(*layout, torch.int64)
    sizes = sizes_of(input.shape, input.stride(), k, dim)
    plan(address_of(input), values.data_ptr(), indices.data_ptr(), sizes)
    return values, indices


def can_receive(out: Sequence[Tensor], shape: Sizes, input: Tensor) -> bool:
    """Whether a kernel may write straight into `out`, which has the right dtypes and device."""
    values, indices = out
    if not (
        values.shape == indices.shape == shape
        and values.is_contiguous()
        and indices.is_contiguous()
    ):
        return False
    at_values, at_indices, start = values.data_ptr(), indices.data_ptr(), address_of(input)
    if input.is_contiguous():
        end = start + input.nbytes
    else:
        axes = zip(input.shape, input.stride(), strict=True)
        end = start + input.itemsize * (1 + sum((size - 1) * stride for size, stride in axes))
    return (
        (at_values | at_indices) % ALIGNMENT == 0
        and (at_values >= end or at_values + values.nbytes <= start)
        and (at_indices >= end or at_indices + indices.nbytes <= start)
    )


@functools.lru_cache(MOST_REMEMBERED)
def describe(shape: Sizes, strides: Sizes, k: int, dim: int) -> tuple[Sizes, Sizes, Sizes]:
    """A call's sizes, and its results' shape and strides."""
    return sizes_of(shape, strides, k, dim), *result_layout(shape, k, dim)


def keep(plans: dict[Hashable, Plan], key: Hashable, plan: Plan) -> None:
    if len(plans) >= MOST_REMEMBERED:
        plans.clear()  # compiled kernels are kept elsewhere, so refilling is cheap
    plans[key] = plan


def launcher(
    like: Tensor, k: int, dim: int, first_call: Callable[[Tensor, int], tuple[Results, Plan | None]]
) -> Launcher:
    """A launcher for tensors of `like`'s dtype, device and rank, which must not be 0.

    `first_call` serves whatever has no plan yet, and gives the plan if it made one.
    """
    dtype, itemsize, int64 = like.dtype, like.itemsize, torch.int64
    matrix = like.ndim == 2 and dim == 1
    new = allocator(like.device)
    row_counts = [0, *row_counts_for(like.device)]  # so that no plan is found for no rows
    by_range: dict[Hashable, Plan] = {}
    by_row: dict[Hashable, Plan] = {}  # the same plans, by exact N, k and strides: a quicker key

    def launch(input: Tensor, k: int = k, out: Sequence[Tensor] | None = None) -> Results:
        address, strides = address_of(input), input.stride()
        rows, n = input.shape if matrix else (0, 0)
        if rows > 1:  # the usual case of the other branch, in a fraction of its time
            sizes: Sizes = (rows, n, k, strides[1], 1, strides[0])
            key: tuple[Any, ...] = bisect_left(row_counts, rows), not address & 15, n, k, strides
            result_shape, result_strides = (rows, k), (k, 1)
        else:
            sizes, result_shape, result_strides = describe(input.shape, strides, k, dim)  # type: ignore[assignment]
            key = bisect_left(row_counts, sizes[0]), not address & 15, sizes[1:]

        plan = by_row.get(key)
        if plan is None:
            if not (sizes[0] and 0 < k <= sizes[1]):  # an error, or nothing to select
                return first_call(input, k)[0]
            its_range = *key[:2], kind_of_rows(sizes[1:], itemsize)
            plan = by_range.get(its_range)
            if plan is None:
                results, plan = first_call(input, k)
                if plan is not None:
                    keep(by_range, its_range, plan)
                return results
            keep(by_row, key, plan)

        if out is not None and can_receive(out, result_shape, input):
            values, indices = out
            increment_version(out)  # so that autograd notices, as after any write in place
            address = address_of(input)  # asking where to write may have ended a copy-on-write
        else:
            values = new(result_shape, result_strides, dtype)
            indices = new(result_shape, result_strides, int64)
        plan(address, values.data_ptr(), indices.data_ptr(), sizes)
        return values, indices

    return launch
