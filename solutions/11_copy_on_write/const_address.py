"""Find the address without asking to write (solution)

None of the three questions gives out writable memory, so none makes a copy. The
library's version asks them under a guard when the tensor is of a subclass; the
lesson comes to that shortly.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch._C import DisableTorchFunctionSubclass

from course_lib.interop import check_resolved

_storage_offset: Callable[[Tensor], int] = Tensor.storage_offset  # type: ignore[assignment]


def _data_address(tensor: Tensor) -> int:
    """Where a tensor's storage starts. Asking causes no copy."""
    return torch._C._data_address(tensor)  # type: ignore[attr-defined, no-any-return]


def const_address(tensor: Tensor) -> int:
    """The address of `tensor`'s first element, for reading only. A shared tensor stays shared.

    The address holds until the tensor is written to or freed, so ask again for each launch.

    >>> original = torch.zeros(8)
    >>> shared = torch._lazy_clone(original)
    >>> const_address(shared[2:]) - const_address(original)
    8
    """
    if type(tensor) is Tensor and not (tensor.is_neg() or tensor.is_conj()):  # the quick way
        return _data_address(tensor) + _storage_offset(tensor) * tensor.itemsize
    check_resolved(tensor)
    with DisableTorchFunctionSubclass():
        return _data_address(tensor) + _storage_offset(tensor) * tensor.itemsize
