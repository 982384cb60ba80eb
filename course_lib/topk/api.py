"""`topk` and `explain`, as users call them."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_tracing, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_dynamo_compiling
from torch.overrides import has_torch_function_unary

from course_lib.topk.arguments import check_backend, check_out, check_types, fill_out
from course_lib.topk.dispatch import Explanation, describe, run
from course_lib.topk.shortcuts import find, remember
from course_lib.topk.torch_op import topk_op

TopK = torch.return_types.topk


def is_plain(input: Tensor) -> bool:
    """Whether `input` is just its memory, and no part of PyTorch needs to see the call.

    Such a call can skip PyTorch's dispatcher, which takes longer than a small kernel does.
    """
    return not (
        is_compiling()
        or type(input) is not Tensor
        or (input.requires_grad and torch.is_grad_enabled())
        or input.layout is not torch.strided
        or input.is_nested
        or input.is_neg()
        or input._is_zerotensor()  # neither this kind nor the next has memory of its own
        or torch._is_functional_tensor(input)
        or forward_ad._current_level >= 0
        or has_torch_function_unary(input)
        or _are_functorch_transforms_active()
        or _len_torch_dispatch_stack()
        or _is_tracing()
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
) -> TopK:
    """The k largest (or smallest) elements along `dim`, and their indices, like `torch.topk`.

    The answer is the first k of a stable sort, bit for bit, on every backend: the lowest index
    wins a tie, every NaN is greatest, and -0.0 ties with 0.0. With `sorted=False` it is the same
    set in any order.

    `backend` is "cute", "triton" or "reference"; by default, the first of these that takes the
    input. A named backend that cannot take it raises RuntimeError and says why.

    >>> values, indices = topk(torch.tensor([2.0, 7.0, 1.0, 7.0, 7.0]), 2)
    >>> values, indices
    (tensor([7., 7.]), tensor([1, 3]))
    """
    if out is None and not is_dynamo_compiling():
        launcher = find(input, k, dim, largest, sorted, backend)
        if launcher is not None:
            return TopK(launcher(input))

    k, dim = check_types(input, k, dim, largest, sorted)
    check_backend(backend)
    if out is not None:
        check_out(input, out)
    plain = is_plain(input)
    values, indices = (run if plain else topk_op)(input, k, dim, largest, sorted, backend)
    if out is None:
        if plain:
            remember(input, k, dim, largest, sorted, backend)
        return TopK((values, indices))
    filled = fill_out(out[0], values), fill_out(out[1], indices)
    return torch.return_types.topk_out(filled)  # type: ignore[attr-defined, no-any-return]


def explain(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[Tensor] | None = None,
    backend: str | None = None,
) -> Explanation:
    """Which kernel the same call to `topk` would run, and why no faster backend takes it.

    >>> choice = explain(torch.zeros(4, 50257), 50)
    >>> choice.backend, choice.kernel, choice.passed_over["triton"]
    ('reference', 'selection', 'the tensor is on cpu, not on a GPU')
    """
    k, dim = check_types(input, k, dim, largest, sorted)
    if out is not None:
        check_out(input, out)
    return describe(input, k, dim, largest, sorted, backend)
