"""Recognising a repeated call in a fraction of a microsecond.

Asking a tensor a dozen questions from Python costs half as much as a launch. A *guard*, the check
that `torch.compile` puts before compiled code, asks most of them at once in C++: whether the shape,
strides, dtype, device, `requires_grad` and dispatch keys are those of an earlier tensor. The keys
tell a lazily negated tensor apart, and show whether `torch.func` or a tracer is at work.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, strided
from torch._C import _get_deterministic_algorithms, _len_torch_dispatch_stack
from torch.autograd import forward_ad
from torch.overrides import has_torch_function_unary

from course_lib.topk import dispatch
from course_lib.topk.launching import Launcher

MOST_KS = 1024
MOST_CALLS = 8  # with one k. They are tried in turn, the latest first

Guard = Callable[[Tensor], bool]
# dim, largest, sorted, backend; the guard; the GPU that must be current, or -1; and the launcher
Shortcut = tuple[int, bool, bool, str | None, Guard, int, Launcher]

TensorGuards: Any = torch._C._dynamo.guards.TensorGuards
known: dict[int, list[Shortcut]] = {}


def find(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Launcher | None:
    """The launcher of a remembered call from which this one differs only in its data.

    The arguments are as the user gave them, and may be of any type.
    """
    if (
        type(k) is not int
        or type(dim) is not int
        or type(input) is not Tensor
        or has_torch_function_unary(input)  # a guard does not see modes,
        or _len_torch_dispatch_stack()
        or forward_ad._current_level >= 0
        or input.layout is not strided  # and a tensor without strides would crash it
        or input.is_nested
        or (sorted is False and _get_deterministic_algorithms())
    ):
        return None
    for its_dim, its_largest, its_sorted, its_backend, fits, gpu, launcher in known.get(k, ()):
        if (
            largest is its_largest
            and sorted is its_sorted
            and dim == its_dim
            and backend == its_backend
            and fits(input)
            and (gpu < 0 or gpu == torch._C._cuda_getDevice())
        ):
            return launcher
    return None


def remember(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> None:
    """Let `find` know a call on a plain tensor, which `dispatch.run` has just served."""
    gpu = input.get_device() if input.is_cuda and torch.cuda.device_count() > 1 else -1
    if (
        input.requires_grad  # the same tensor may be tracked next time
        or (gpu >= 0 and gpu != torch._C._cuda_getDevice())
        or (not sorted and _get_deterministic_algorithms())
        or find(input, k, dim, largest, sorted, backend)  # it was missed for a NumPy k, say
    ):
        return
    guard = TensorGuards(
        input, dynamic_dims_sizes=[list(input.shape)], dynamic_dims_strides=[list(input.stride())]
    )
    launcher = dispatch.look_up(input, k, dim, largest, sorted, backend)
    if len(known) >= MOST_KS:
        known.clear()
    shortcut = (dim, largest, sorted, backend, guard.check, gpu, launcher)
    known[k] = [shortcut, *known.get(k, ())][:MOST_CALLS]
