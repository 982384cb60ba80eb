"""Finding the tensor behind a bare address, among all that this process holds."""

import contextlib
import gc

import torch

from course_lib.interop.readonly import const_address


def live_storages() -> list[tuple[range, torch.Tensor]]:
    """Every ordinary CPU tensor of this process, with the addresses of its storage."""
    found = []
    for t in gc.get_objects():
        ordinary = type(t) in (torch.Tensor, torch.nn.Parameter) and t.is_cpu and not t.is_nested
        if ordinary and torch._C._has_storage(t) and not (t.is_neg() or t.is_conj()):
            with contextlib.suppress(RuntimeError):  # A tensor that is being traced has no address.
                start = const_address(t) - int(t.storage_offset()) * t.itemsize
                found.append((range(start, start + t.untyped_storage().nbytes()), t))
    return found
