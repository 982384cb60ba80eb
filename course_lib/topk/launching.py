"""What every launch needs from PyTorch, by the quickest route: a small kernel takes 2 us."""

import functools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from course_lib.interop.readonly import const_address

Launcher = Callable[[Tensor], tuple[Tensor, Tensor]]

# Recent versions of PyTorch have `const_address` built in, and five times as quick.
address_of: Callable[[Tensor], int] = getattr(Tensor, "const_data_ptr", const_address)


def allocator(
    shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> Callable[[], Tensor]:
    """A maker of uninitialised tensors. A CUDA `device` must be the current one at each call."""
    if device.type != "cuda":
        return functools.partial(torch.empty, shape, dtype=dtype, device=device)
    # The call that torch.compile's generated code makes. It skips the dispatcher.
    strides = torch.empty(shape, device="meta").stride()
    empty = torch._C._dynamo.guards._empty_strided_cuda  # type: ignore[attr-defined]
    return functools.partial(empty, tuple(shape), strides, dtype)


def stream_finder(device: torch.device) -> Callable[[], int]:
    """A function that gives the device's current stream, as a number. The CPU's is 0."""
    if device.type != "cuda":
        return int
    return functools.partial(torch._C._cuda_getCurrentRawStream, device.index)
