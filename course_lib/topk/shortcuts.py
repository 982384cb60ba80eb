"""Which calls may skip PyTorch's dispatcher, and recognising one in a fraction of a microsecond.

Asking a tensor a dozen questions from Python costs half as much as a launch. A *guard*, the check
that `torch.compile` puts before compiled code, asks most of them at once in C++: whether the dtype,
device, rank, `requires_grad` and dispatch keys are those of an earlier tensor. The keys tell a
lazily negated tensor apart, and show whether `torch.func` or a tracer is at work.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, strided
from torch.compiler import is_compiling
from torch.nn import Parameter
from torch.overrides import has_torch_function_unary

from course_lib.topk import dispatch, gradients, torch_compat
from course_lib.topk.launching import Launcher
from course_lib.topk.torch_compat import dispatch_modes, in_forward_mode, is_deterministic

MOST_CALLS = 16  # with one dtype. They are tried in turn, the latest first

# dim, largest, sorted, backend, whether there is no `out`; the guard; and the launcher
Shortcut = tuple[int, bool, bool, str | None, bool, Callable[..., bool], Launcher]

known: dict[torch.dtype, list[Shortcut]] = {}


def is_bare(input: Tensor) -> bool:
    """Whether `input` is just its memory, and no transform, tracer or dispatch mode is at work.

    Such a call can skip PyTorch's dispatcher, which takes longer than a small kernel does.
    """
    return not (
        is_compiling()
        or type(input) not in (Tensor, Parameter)
        or input.layout is not strided
        or input.is_nested
        or input.is_neg()
        or torch_compat.is_zero_tensor(input)
        or torch_compat.is_functional(input)
        or torch_compat.in_forward_mode()
        or torch_compat.in_torch_func()
        or torch_compat.dispatch_modes()
        or torch_compat.is_tracing()
    )


def can_be_guarded(tensor: object) -> bool:
    """A tensor without strides would crash a guard."""
    return (
        (type(tensor) is Tensor or type(tensor) is Parameter)
        and not has_torch_function_unary(tensor)
        and tensor.layout is strided
        and not tensor.is_nested
    )


def find(
    input: Tensor,
    k: int,
    dim: int,
    largest: bool,
    sorted: bool,
    backend: str | None,
    out: Sequence[Tensor] | None = None,
) -> Launcher | None:
    """The launcher of a remembered call from which this one differs only in data, shape and k.

    The arguments are as the user gave them, and may be of any type.
    """
    if (
        type(k) is not int
        or type(dim) is not int
        or (type(input) is not Tensor and type(input) is not Parameter)
        or has_torch_function_unary(input)  # `can_be_guarded`, written out to save a call
        or input.layout is not strided
        or input.is_nested
        or dispatch_modes()  # a guard sees neither of these
        or in_forward_mode()
        or (out is not None and not is_a_pair(out))
    ):
        return None
    if sorted is False and is_deterministic():
        sorted = True
    for shortcut in known.get(input.dtype, ()):
        its_dim, its_largest, its_sorted, its_backend, no_out, fits, launcher = shortcut
        if (
            largest is its_largest
            and sorted is its_sorted
            and dim == its_dim
            and backend == its_backend
            and (out is None) is no_out
            and (fits(input) if out is None else fits(input, *out))
        ):
            return launcher
    return None


def is_a_pair(out: Sequence[Tensor]) -> bool:
    return (
        (type(out) is tuple or isinstance(out, (tuple, list)))
        and len(out) == 2
        and can_be_guarded(out[0])
        and can_be_guarded(out[1])
        and out[0] is not out[1]
    )


def is_writable(tensor: Tensor) -> bool:
    frozen = tensor.is_inference() and not torch.is_inference_mode_enabled()
    return is_bare(tensor) and not frozen


def remember(
    input: Tensor,
    k: int,
    dim: int,
    largest: bool,
    sorted: bool,
    backend: str | None,
    out: Sequence[Tensor] | None = None,
) -> Launcher | None:
    """The launcher for a checked call on a bare tensor, which `find` will know from now on.

    None means that the call needs the operator after all.
    """
    if found := find(input, k, dim, largest, sorted, backend, out):  # missed for a NumPy k, say
        return found
    sorted = sorted or is_deterministic()
    if out is not None and not all(map(is_writable, out)):
        return None
    launcher: Launcher | None = dispatch.look_up(input, k, dim, largest, sorted, backend)
    if input.requires_grad and launcher:
        launcher = gradients.with_backward(launcher, dim, largest, sorted)
    tensors = (input, *(out or ()))
    # Whether `out=` is allowed with these depends on the modes of autograd, which a guard misses.
    lasting = out is None or not any(tensor.requires_grad for tensor in tensors)
    if launcher and lasting and can_be_guarded(input) and (fits := torch_compat.guard(*tensors)):
        shortcut = (dim, largest, sorted, backend, out is None, fits, launcher)
        known[input.dtype] = [shortcut, *known.get(input.dtype, ())][:MOST_CALLS]
    return launcher
