"""Every private name of PyTorch's that this package uses, and what it does without each.

A small kernel takes 2 us, and the public way to allocate a tensor or find the stream takes longer.
So we use the entry points that `torch.compile` uses. Any of them may go in a later release: then
calls cost more host time, and give the same answers. `COURSE_LIB_PUBLIC_TORCH=1`, set before the
import, does without all of them.
"""

import functools
import operator
import os
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

PUBLIC_ONLY = os.environ.get("COURSE_LIB_PUBLIC_TORCH") == "1"

Allocator = Callable[[tuple[int, ...], tuple[int, ...], torch.dtype], Tensor]


def private(path: str) -> Any:
    """`torch.<path>`, or None if this PyTorch has no such name."""
    try:
        return None if PUBLIC_ONLY else operator.attrgetter(path)(torch)
    except AttributeError:
        return None


# What a launch needs.

_empty_strided_cuda = private("_C._dynamo.guards._empty_strided_cuda")
_raw_stream = private("_C._cuda_getCurrentRawStream")
_storage_address = private("_C._data_address")

current_gpu: Callable[[], int] = private("_C._cuda_getDevice") or torch.cuda.current_device
is_deterministic: Callable[[], bool] = (
    private("_C._get_deterministic_algorithms") or torch.are_deterministic_algorithms_enabled
)
# Starts a compiled Triton kernel. Without it, Triton's own launcher does.
StaticCudaLauncher = private("_C._StaticCudaLauncher")


def _address_in_storage(tensor: Tensor) -> int:
    return _storage_address(tensor) + tensor.storage_offset() * tensor.itemsize  # type: ignore[no-any-return]


# A plain tensor's address, for reading. Only the last of these ends copy-on-write, and the first is
# public from PyTorch 2.13.
address_of: Callable[[Tensor], int] = getattr(
    Tensor, "const_data_ptr", _address_in_storage if _storage_address else Tensor.data_ptr
)


def allocator(device: torch.device) -> Allocator:
    """A function from shape, strides and dtype to a new tensor. A GPU must be the current one."""
    if device.type == "cuda" and _empty_strided_cuda:
        return _empty_strided_cuda  # type: ignore[no-any-return]
    return lambda shape, strides, dtype: torch.empty_strided(
        shape, strides, dtype=dtype, device=device
    )


def stream_finder(device: torch.device) -> Callable[[], int]:
    """A function that gives the device's current stream, as a number. The CPU's is 0."""
    if device.type != "cuda":
        return int
    if _raw_stream:
        return functools.partial(_raw_stream, device.index)
    return lambda: torch.cuda.current_stream(device).cuda_stream


# Who is watching a call. There is no public way to ask, so without any of these we assume that
# someone is, and every call goes through the operator.

is_tracing: Callable[[], bool] = private("_C._is_tracing") or torch.jit.is_tracing
dispatch_modes: Callable[[], int] = private("_C._len_torch_dispatch_stack") or (lambda: 1)
in_torch_func: Callable[[], bool] = private("_C._are_functorch_transforms_active") or (lambda: True)
# Neither of these kinds has memory of its own.
is_zero_tensor: Callable[[Tensor], bool] = private("Tensor._is_zerotensor") or (lambda _: True)
is_functional: Callable[[Tensor], bool] = private("_is_functional_tensor") or (lambda _: True)

_has_dual_level = private("autograd.forward_ad._current_level") is not None


def in_forward_mode() -> bool:
    """Whether forward-mode autograd may be at work."""
    return not _has_dual_level or forward_ad._current_level >= 0


# Recognising a tensor.

_TensorGuards = private("_C._dynamo.guards.TensorGuards")


def guard(*examples: Tensor) -> Callable[..., bool] | None:
    """A test of whether dense tensors are like `examples`, apart from their sizes and strides.

    It compares type, dtype, device, rank, `requires_grad` and dispatch keys in one trip to C++.
    None means that this PyTorch has no such test, so that every call must be checked afresh.
    """
    if _TensorGuards is None:
        return None
    free = [[None] * example.ndim for example in examples]
    return _TensorGuards(*examples, dynamic_dims_sizes=free, dynamic_dims_strides=free).check  # type: ignore[no-any-return]


# Derivatives. Without any of these, `torch_op` gets them by indexing the winners.

SingleLevelFunction = private("autograd.function._SingleLevelFunction")
allow_single_level = private("_functorch.utils.enable_single_level_autograd_function")
below_autograd = private("_C._AutoDispatchBelowAutograd")
set_forward_mode = private("autograd.forward_ad._set_fwd_grad_enabled")
HAS_OPERATOR_AUTOGRAD = all(
    (SingleLevelFunction, allow_single_level, below_autograd, set_forward_mode)
)

_parse_dispatch_key = private("_C._parse_dispatch_key")


def dispatch_keys(name: str) -> torch.DispatchKeySet | None:
    """The set of just this key, or None if PyTorch cannot name it."""
    key = _parse_dispatch_key(name) if _parse_dispatch_key else None
    return None if key is None else torch.DispatchKeySet(key)


# The rest.

_check = private("_check")


def check(holds: bool, message: Callable[[], str]) -> None:
    """Raise RuntimeError unless a condition holds. PyTorch's own takes one that depends on data."""
    if _check:
        _check(holds, message)
    elif not holds:
        raise RuntimeError(message())


# Undoes a library's registrations at once. Without it, they go when the library is collected.
destroy: Callable[[torch.library.Library], None] = private("library.Library._destroy") or (
    lambda _: None
)
