"""Route `torch.topk` to this library, for code that cannot be edited.

Assigning to `torch.topk` would miss `x.topk(k)` and every `from torch import topk`. They all end
at one entry of PyTorch's dispatcher, so that is where our kernel goes. The entry lies below
autograd and vmap, which go on working as before.
"""

import functools
import threading
import warnings
from typing import Any, Self

import torch
from torch import Tensor

from course_lib.topk import dispatch, torch_compat
from course_lib.topk.arguments import DTYPES, check_out, fill_out

_lock = threading.Lock()
_handles: set["Override"] = set()
_registrations: list[torch.library.Library] = []


def _routed(
    original: Any,
    keyset: torch.DispatchKeySet,
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    **out: Tensor,
) -> Any:
    """`aten::topk` and its `out=` form. A dtype that we do not know stays PyTorch's business."""
    if input.dtype not in DTYPES:
        return original.call_boxed(keyset, input, k, dim, largest, sorted, **out)
    if not out:
        return dispatch.run(input, k, dim, largest, sorted, None)
    both = out["values"], out["indices"]
    check_out(input, both)
    return fill_out(both, dispatch.run(input, k, dim, largest, sorted, None, both))


def _register() -> torch.library.Library:
    dispatch.load("reference")  # which keeps PyTorch's own CPU kernel, so it must see it first
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name in ("topk", "topk.values"):
            for device in ("CPU", "CUDA") if torch.backends.cuda.is_built() else ("CPU",):
                original = torch.library.get_kernel(f"aten::{name}", device)
                kernel = functools.partial(_routed, original)
                library.impl(name, kernel, device, with_keyset=True, allow_override=True)
    return library


class Override:
    """One request to route `torch.topk` here. The routing lasts until every request is removed."""

    def __init__(self) -> None:
        with _lock:
            if not _handles:
                _registrations.append(_register())
            _handles.add(self)

    def remove(self) -> None:
        """Withdraw this request. Doing so twice is harmless."""
        with _lock:
            _handles.discard(self)
            if not _handles and _registrations:
                torch_compat.destroy(_registrations.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def override() -> Override:
    """From now on, in every thread, `torch.topk` and `Tensor.topk` give this library's answer.

    Call `remove()` on the result to undo it, or use it as a context manager:

    >>> with override():
    ...     torch.zeros(100).topk(3).indices
    tensor([0, 1, 2])
    """
    return Override()
