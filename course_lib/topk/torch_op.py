"""`course_lib::topk`, the operator through which autograd, vmap and torch.compile see our kernels.

None of them can look inside a kernel, so each is told what it needs: the results' shapes, the
derivative in both directions, and what a batch axis does.
"""

from typing import Any

import torch
from torch import Tensor

from course_lib.topk import dispatch, shortcuts, torch_compat
from course_lib.topk.arguments import check_dim, check_values, result_shape
from course_lib.topk.launching import Results
from course_lib.topk.torch_compat import below_autograd, set_forward_mode

_library = torch.library.Library("course_lib", "FRAGMENT")
_library.define(
    "topk(Tensor input, SymInt k, int dim, bool largest, bool sorted, str? backend)"
    " -> (Tensor, Tensor)",
    tags=(torch.Tag.pt2_compliant_tag,),
)
topk_op = torch.ops.course_lib.topk.default


def through_operator(input: Tensor, k: int, dim: int, *options: Any) -> Results:
    """The top k, by a call that every part of PyTorch can see."""
    if torch_compat.HAS_OPERATOR_AUTOGRAD or not input.is_floating_point():
        return topk_op(input, k, dim, *options)  # type: ignore[no-any-return]
    _, indices = topk_op(input.detach(), k, dim, *options)
    if input.ndim == 0:
        return input.clone(), indices
    # Indexing has top-k's derivatives. So has `gather`, but that may change a NaN's bits.
    axes = [torch.arange(size, device=input.device) for size in indices.shape]
    places = list(torch.meshgrid(*axes, indexing="ij"))
    places[dim] = indices
    return input[tuple(places)].contiguous(), indices


def empty_results(input: Tensor, k: int, dim: int, *options: Any) -> tuple[Tensor, Tensor]:
    """Tensors with the shapes, strides and dtypes of the results: all that a compiler needs."""
    shape = result_shape(input, k, check_values(input, k, dim))
    return input.new_empty(shape), input.new_empty(shape, dtype=torch.int64)


def topk_backward(grad: Tensor, indices: Tensor, shape: torch.Size, dim: int) -> Tensor:
    """The input's gradient: each winner gets its value's gradient, and each loser gets zero.

    >>> topk_backward(torch.tensor([10.0, 20.0]), torch.tensor([3, 0]), torch.Size([4]), 0)
    tensor([20.,  0.,  0., 10.])
    """
    return grad.new_zeros(shape).scatter(dim, indices, grad)


class _Derivatives(torch_compat.SingleLevelFunction or object):  # type: ignore[misc]
    """Both modes of autograd; `torch.library.register_autograd` offers only the backward one.

    Like a built-in operator's formula, a single-level function is applied once for each level of
    nested `torch.func` transforms.
    """

    @staticmethod
    def forward(ctx: Any, input: Tensor, k: int, dim: int, *options: Any) -> Results:
        # Autograd switched both modes off for this level, but the outer levels still need them.
        with (
            torch.enable_grad(),
            set_forward_mode(True),
            below_autograd(),
        ):
            values, indices = topk_op(input, k, dim, *options)
        ctx.shape, ctx.dim = input.shape, dim
        ctx.mark_non_differentiable(indices)
        ctx.save_for_backward(indices)
        ctx.save_for_forward(indices)
        return values, indices

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (indices,) = ctx.saved_tensors
        return topk_backward(grads[0], indices, ctx.shape, ctx.dim), *[None] * 5

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> tuple[Tensor, None]:
        with set_forward_mode(True):
            return tangents[0].gather(ctx.dim, *ctx.saved_tensors), None


def _differentiable(input: Tensor, k: int, *options: Any) -> Any:
    """The operator's first stop. Compiled code comes here, and usually needs no other."""
    launcher = shortcuts.find(input, k, *options)
    if launcher is None and shortcuts.is_bare(input):
        launcher = shortcuts.remember(input, k, *options)
    if launcher is not None:
        return launcher(input, k)
    if not (input.requires_grad and torch.is_grad_enabled()) and not torch_compat.in_forward_mode():
        with below_autograd():
            return topk_op(input, k, *options)
    with torch_compat.allow_single_level():
        return _Derivatives.apply(input, k, *options)


def _batched(
    info: Any, batch_axes: tuple[Any, ...], input: Tensor, k: int, dim: int, *options: Any
) -> tuple[Results, tuple[int, int]]:
    """Under vmap, a batch is just more rows."""
    batch = input.movedim(batch_axes[0], 0)
    example = batch.new_empty(batch.shape[1:], device="meta")
    if example.ndim == 0:
        check_values(example, k, dim)
        return (batch.clone(), torch.zeros_like(batch, dtype=torch.int64)), (0, 0)
    return topk_op(batch, k, check_dim(example, dim) + 1, *options), (0, 0)


_library.impl("topk", dispatch.run, "CompositeExplicitAutograd")
if torch_compat.HAS_OPERATOR_AUTOGRAD:
    _library.impl("topk", _differentiable, "Autograd")
torch.library.register_fake(topk_op, empty_results, lib=_library)
torch.library.register_vmap(topk_op, _batched, lib=_library)
