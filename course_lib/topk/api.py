"""`topk` and `explain`, as users call them."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling
from torch.overrides import handle_torch_function, has_torch_function_variadic

from course_lib.topk import dtensors
from course_lib.topk.arguments import check_backend, check_out, check_types, either_dim, fill_out
from course_lib.topk.dispatch import Explanation, describe
from course_lib.topk.shortcuts import find, is_bare, remember
from course_lib.topk.torch_op import through_operator

TopK = torch.return_types.topk
TopKOut = torch.return_types.topk_out  # type: ignore[attr-defined]


def is_plain(input: Tensor) -> bool:
    """Whether a kernel may simply read `input`, as no part of PyTorch needs to see the call."""
    return is_bare(input) and not (
        has_torch_function_variadic(input) or (input.requires_grad and torch.is_grad_enabled())
    )


def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[Tensor] | None = None,
    backend: str | None = None,
    axis: int | None = None,
) -> TopK:
    """The k largest (or smallest) elements along `dim`, and their indices, like `torch.topk`.

    The answer is the first k of a stable sort, bit for bit, on every backend: the lowest index
    wins a tie, every NaN is greatest, and -0.0 ties with 0.0. With `sorted=False` it is the same
    set in any order.

    `backend` is "cute", "triton" or "reference"; by default, the first of these that takes the
    input. A named backend that cannot take it raises RuntimeError and says why. `axis` is
    NumPy's name for `dim`.

    >>> values, indices = topk(torch.tensor([2.0, 7.0, 1.0, 7.0, 7.0]), 2)
    >>> values, indices
    (tensor([7., 7.]), tensor([1, 3]))
    """
    if axis is not None:
        dim = either_dim(dim, axis)
    launcher = None
    if is_dynamo_compiling():
        # Compiled code checks, on every call, each function that was traced. So trace few.
        usual = (Tensor, int, int, bool, bool)
        if out is None and (type(input), type(k), type(dim), type(largest), type(sorted)) == usual:
            return TopK(through_operator(input, k, dim, largest, sorted, backend))
    else:
        launcher = find(input, k, dim, largest, sorted, backend, out)
        if launcher is None and has_torch_function_variadic(input, k):  # torch.fx, or a mode
            arguments = (input, k, dim, largest, sorted)
            return handle_torch_function(topk, (input, k), *arguments, out=out, backend=backend)  # type: ignore[no-any-return]

    if launcher is None:
        k, dim = check_types(input, k, dim, largest, sorted)
        check_backend(backend)
        if out is not None:
            check_out(input, out)
        if is_bare(input):
            launcher = remember(input, k, dim, largest, sorted, backend, out)

    if launcher is not None:
        results = launcher(input, k, out)
    elif dtensors.is_dtensor(input):
        results = dtensors.on_each_rank(through_operator, input, k, dim, largest, sorted, backend)
    else:
        results = through_operator(input, k, dim, largest, sorted, backend)
    if out is None:
        return TopK(results)
    return TopKOut(fill_out(out, results))  # type: ignore[no-any-return]


def explain(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[Tensor] | None = None,
    backend: str | None = None,
    axis: int | None = None,
) -> Explanation:
    """Which kernel the same call to `topk` would run, and why no faster backend takes it.

    >>> choice = explain(torch.zeros(4, 50257), 50)
    >>> choice.backend, choice.kernel, choice.passed_over["triton"]
    ('reference', 'selection', 'the tensor is on cpu, not on a GPU')
    """
    k, dim = check_types(input, k, dim if axis is None else either_dim(dim, axis), largest, sorted)
    if out is not None:
        check_out(input, out)
    return describe(input, k, dim, largest, sorted, backend)
