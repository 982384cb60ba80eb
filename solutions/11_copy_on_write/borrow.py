"""Lend a shared tensor through DLPack (solution)

Sharing is a property of the storage, so a second storage over the same bytes can be
exported with no copy. The export keeps that storage alive, and its attribute keeps
the real one alive: lesson 06's `.owner` again.
"""

from __future__ import annotations

import torch
from torch import Tensor
from torch._C import DisableTorchFunctionSubclass

from course_lib.interop import check_resolved


def _data_address(tensor: Tensor) -> int:
    """Where a tensor's storage starts. Asking causes no copy."""
    return torch._C._data_address(tensor)  # type: ignore[attr-defined, no-any-return]


def borrow(tensor: Tensor) -> Tensor:
    """An ordinary tensor over the same bytes, which PyTorch does not know to be shared.

    It keeps those bytes alive. Nothing stops a write through it, so it is only for lending on.
    """
    with DisableTorchFunctionSubclass():
        check_resolved(tensor)
        owner = tensor.untyped_storage()
        storage = torch._C._construct_storage_from_data_pointer(
            _data_address(tensor), tensor.device, owner.nbytes()
        )
        storage.owner = owner  # type: ignore[attr-defined]
        alias = torch.empty(0, dtype=tensor.dtype, device=tensor.device)
        return alias.set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())
