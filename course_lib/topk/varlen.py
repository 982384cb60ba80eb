"""Top-k of a window of each row, whose start and length only the device knows."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor

from course_lib.topk import dispatch, ranges
from course_lib.topk.api import TopK
from course_lib.topk.arguments import check_dtype, check_types
from course_lib.topk.keys import bits_of, values_at
from course_lib.topk.launching import MOST_REMEMBERED, Results
from course_lib.topk.shortcuts import is_bare
from course_lib.topk.torch_compat import address_of, allocator, current_gpu, is_deterministic

INDEX_DTYPES = (torch.int32, torch.int64)
KERNELS = "the CuTe kernels of topk_varlen"  # their name in `dispatch.failures`

_plans: dict[Hashable, Callable[..., None]] = {}  # by range


def topk_varlen(
    input: Tensor,
    k: int,
    lengths: Tensor,
    *,
    starts: Tensor | None = None,
    largest: bool = True,
    sorted: bool = True,
    index_dtype: torch.dtype = torch.int64,
) -> TopK:
    """`topk` of `input[r, starts[r] : starts[r] + lengths[r]]` for each row r of a matrix.

    A window is cut to fit its row, and indices count from its start. One with fewer than k scores
    is padded with index -1 and the worst value: -inf, if the largest floats win.

    >>> scores = torch.tensor([[1.0, 5.0, 3.0, 9.0], [4.0, 8.0, 2.0, 6.0]])
    >>> values, indices = topk_varlen(scores, 2, torch.tensor([3, 1]))
    >>> values.tolist(), indices.tolist()
    ([[5.0, 3.0], [4.0, -inf]], [[1, 2], [0, -1]])
    """
    k = check(input, k, lengths, starts, largest, sorted, index_dtype)
    tracked = input.requires_grad and torch.is_grad_enabled()
    scores = input.detach() if input.requires_grad else input
    bare = is_bare(scores) and is_bare(lengths) and (starts is None or is_bare(starts))
    call = run if bare else varlen_op
    values, indices = call(scores, k, lengths, starts, largest, sorted, index_dtype)
    if tracked and input.shape[1]:  # the same values again, by operations that autograd knows
        first = 0 if starts is None else starts.long().clamp(0, input.shape[1])[:, None]
        columns = torch.where(indices < 0, 0, indices.long() + first)
        rows = torch.arange(input.shape[0], device=input.device)[:, None]
        values = torch.where(indices < 0, values, input[rows, columns])
    return TopK((values, indices))


def check(
    input: Any, k: Any, lengths: Any, starts: Any, largest: Any, sorted: Any, index_dtype: Any
) -> int:
    """Refuse a call that has no answer. Returns k as an int."""
    k, _ = check_types(input, k, 1, largest, sorted)
    check_dtype(input)
    if input.ndim != 2:
        raise ValueError(f"input must be a matrix, but has shape {tuple(input.shape)}")
    if k < 0:
        raise RuntimeError(f"selected index k out of range: k is {k}")
    if index_dtype not in INDEX_DTYPES:
        raise TypeError(f"index_dtype must be torch.int32 or torch.int64, not {index_dtype}")
    if index_dtype == torch.int32 and input.shape[1] > 2**31:
        raise ValueError(f"int32 cannot hold the indices of {input.shape[1]:,} columns")
    check_column("lengths", lengths, input)
    if starts is not None:
        check_column("starts", starts, input)
    return k  # type: ignore[no-any-return]


def check_column(name: str, column: Any, input: Tensor) -> None:
    if not isinstance(column, Tensor) or column.dtype not in INDEX_DTYPES:
        kind = column.dtype if isinstance(column, Tensor) else type(column).__name__
        raise TypeError(f"{name} must be an int32 or int64 tensor, not {kind}")
    if column.shape != (input.shape[0],):
        raise ValueError(
            f"{name} must have one entry for each of {input.shape[0]} rows, "
            f"not shape {tuple(column.shape)}"
        )
    if column.device != input.device:
        raise ValueError(f"{name} is on {column.device}, but the input is on {input.device}")


def worst_of(dtype: torch.dtype, largest: bool) -> float:
    if dtype.is_floating_point:
        return -math.inf if largest else math.inf
    return torch.iinfo(dtype).min if largest else torch.iinfo(dtype).max


def by_masking(
    input: Tensor, k: int, lengths: Tensor, starts: Tensor | None, largest: bool
) -> Results:
    """Move each window to the front of a copy, and fill the rest with a score that beats nothing.

    A real score may tie with the filling, but it has the lower index, and so it wins.
    """
    (rows, n), worst = input.shape, worst_of(input.dtype, largest)
    columns, lengths = torch.arange(n, device=input.device), lengths.long()[:, None]
    if starts is not None:
        first = starts.long().clamp(0, n)[:, None]
        input = values_at(input, 1, (first + columns).clamp_(max=n - 1))
        lengths = lengths.minimum(n - first)
    filling = math.nan if input.is_floating_point() and not largest else worst
    masked = torch.where(columns < lengths, bits_of(input), bits_of(input.new_full((), filling)))
    best, found = dispatch.run(masked.view(input.dtype), min(k, n), 1, largest, True, None)
    values, indices = input.new_full((rows, k), worst), found.new_full((rows, k), -1)
    for padded, part in ((bits_of(values), bits_of(best)), (indices, found)):
        padded[:, :n] = torch.where(found < lengths, part, padded[:, :n])
    return values, indices


def objection(input: Tensor, k: int) -> str | None:
    """Why the CuTe kernels do not take a call, or None if they do."""
    if not dispatch.on_a_gpu(input):
        return f"the tensor is on {input.device}, not on a GPU"
    backend = dispatch.load("cute")
    if isinstance(backend, str):
        return backend
    return dispatch.failures.get(KERNELS) or backend.refusal(input, k, 1)


def run(
    input: Tensor,
    k: int,
    lengths: Tensor,
    starts: Tensor | None,
    largest: bool,
    sorted: bool,
    index_dtype: torch.dtype,
) -> Results:
    """The answer to a checked call, on tensors that really hold their data."""
    device = input.device
    if input.is_cuda and device.index != current_gpu():
        with torch.cuda.device(device):
            return run(input, k, lengths, starts, largest, sorted, index_dtype)
    if k and input.numel() and dispatch.on_a_gpu(input):
        if starts is not None and starts.dtype != lengths.dtype:
            starts, lengths = starts.long(), lengths.long()
        lengths, starts = lengths.contiguous(), None if starts is None else starts.contiguous()
        address, sizes = address_of(input), ranges.sizes_of(input.shape, input.stride(), k, 1)
        # A window may start anywhere, so no plan depends on the input's alignment.
        its_range = ranges.rounded(sizes, ranges.row_counts_for(device)), sizes[3] == 1
        ordered = sorted or is_deterministic()
        options = largest, ordered, lengths.dtype, index_dtype, starts is not None
        key = its_range, device, input.dtype, options
        try:
            if (plan := _plans.get(key)) is None and objection(input, k) is None:
                backend: Any = dispatch.load("cute")
                plan = backend.prepare_varlen(input, k, *options)
            if plan is not None:
                new, layout = allocator(device), ((sizes[0], k), (k, 1))
                values, indices = new(*layout, input.dtype), new(*layout, index_dtype)
                windows = 0 if starts is None else address_of(starts), address_of(lengths)
                plan(address, values.data_ptr(), indices.data_ptr(), sizes, *windows)
                if len(_plans) >= MOST_REMEMBERED:
                    _plans.clear()
                _plans[key] = plan
                return values, indices
        except Exception as error:
            dispatch.give_up(KERNELS, error)
    values, indices = by_masking(input, k, lengths, starts, largest)
    return values, indices.to(index_dtype)


def explain_varlen(input: Tensor, k: int) -> dispatch.Explanation:
    """Which path a call to `topk_varlen` would take. Its other arguments have no say in that.

    >>> print(explain_varlen(torch.zeros(4, 1000), 10))
    reference: masked copy (then `topk` of whole rows)
      not cute: the tensor is on cpu, not on a GPU
    """
    k, _ = check_types(input, k, 1, True, True)
    if why := objection(input, k) if k and input.numel() else "there is nothing to select":
        reason = "then `topk` of whole rows"
        return dispatch.Explanation("reference", "masked copy", reason, {"cute": why})
    return dispatch.Explanation("cute", "select", "it reads only the windows", {})


def empty_results(input: Tensor, k: int, *options: Any) -> Results:
    shape = input.shape[0], k
    return input.new_empty(shape), input.new_empty(shape, dtype=options[-1])


_library = torch.library.Library("course_lib", "FRAGMENT")
_library.define(
    "topk_varlen(Tensor input, SymInt k, Tensor lengths, Tensor? starts, bool largest, bool sorted,"
    " ScalarType index_dtype) -> (Tensor, Tensor)",
    tags=(torch.Tag.pt2_compliant_tag,),
)
_library.impl("topk_varlen", run, "CompositeExplicitAutograd")
varlen_op = torch.ops.course_lib.topk_varlen.default
torch.library.register_fake(varlen_op, empty_results, lib=_library)
