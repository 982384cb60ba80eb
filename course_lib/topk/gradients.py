"""Giving results that we computed the backward step of `torch.topk` itself.

A backward step written in Python takes the interpreter's lock on autograd's own thread, which costs
more than a small model's whole step. PyTorch's `TopkBackward` is C++, and is just what we need.

It is made by the autograd layer of `aten::topk`, which records the call and passes it down to the
kernel for the next *dispatch key*. We enter that layer with a key that no tensor has, and the
"kernel" that we register for that key hands back the results that are waiting.
"""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from course_lib.topk import torch_compat
from course_lib.topk.launching import Launcher, Results

SPARE_KEY = "CustomRNGKeyId"  # carried by random generators only, and top-k takes none

_waiting = threading.local()
_registering = threading.Lock()


def _hand_back(*arguments: Any) -> Results:
    return _waiting.__dict__.pop("results")  # type: ignore[no-any-return]


@functools.cache
def _autograd_layer() -> tuple[Callable[..., Results], torch.library.Library] | None:
    """The layer as a function of top-k's arguments, and the registration, which must be kept."""
    keys = torch_compat.dispatch_keys(SPARE_KEY)
    if keys is None:
        return None
    library = torch.library.Library("aten", "IMPL")
    library.impl("topk", _hand_back, SPARE_KEY)
    layer = torch.library.get_kernel("aten::topk", "AutogradCPU")  # the same for every device
    return functools.partial(layer.call_boxed, keys), library


def with_backward(launcher: Launcher, dim: int, largest: bool, sorted: bool) -> Launcher | None:
    """`launcher`, for inputs that require a gradient. None if this PyTorch does not allow it."""
    with _registering:
        registered = _autograd_layer()
    if registered is None:
        return None
    record, _ = registered

    def launch(input: Tensor, k: int, out: Sequence[Tensor] | None = None) -> Results:
        if not torch.is_grad_enabled():
            return launcher(input, k, out)
        _waiting.results = launcher(input, k)
        return record(input, k, dim, largest, sorted)

    return launch  # type: ignore[return-value]
