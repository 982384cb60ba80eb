"""Finding and copying the tensors of a case or a result."""

from __future__ import annotations

import copy
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from course_lib.interop.readonly import any_cow
from course_lib.interop.storages import as_bytes


def tensors_in(value: Any) -> list[Tensor]:
    """The tensors in a value, however deep in tuples, lists and dicts."""
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def copy_to(device: str, value: Any) -> Any:
    """A deep copy whose tensors keep their strides, their offsets and their copy-on-write."""
    storages: dict[int, torch.UntypedStorage] = {}

    def moved(tensor: Tensor) -> Tensor:
        old = tensor.untyped_storage()
        if id(old) not in storages:
            data = as_bytes(old).to(device, copy=True)
            storages[id(old)] = (data._lazy_clone() if any_cow(tensor) else data).untyped_storage()
        empty = torch.empty(0, dtype=tensor.dtype, device=device)
        return empty.set_(storages[id(old)], tensor.storage_offset(), tensor.shape, tensor.stride())

    return copy.deepcopy(value, {id(tensor): moved(tensor) for tensor in tensors_in(value)})
