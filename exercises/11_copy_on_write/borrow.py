"""Lend a shared tensor through DLPack (write it)

Return an ordinary tensor with the same address, shape and strides as `tensor`, on a
storage that PyTorch does not know to be shared. You will need

    torch._C._construct_storage_from_data_pointer(address, device, nbytes)
    torch.empty(0, dtype=..., device=...).set_(storage, offset, shape, strides)

Such a storage owns nothing, so hang the real one, `tensor.untyped_storage()`, on it
as an attribute of any name. The check exports your result with `numpy.from_dlpack`.

Save, then run check("borrow") in the lesson.
Stuck? Run hint("borrow").
"""

from __future__ import annotations

import torch
from torch import Tensor
from torch._C import DisableTorchFunctionSubclass

from course_lib.interop import check_resolved


def borrow(tensor: Tensor) -> Tensor:
    """An ordinary tensor over the same bytes, which PyTorch does not know to be shared.

    It keeps those bytes alive. Nothing stops a write through it, so it is only for lending on.
    """
    raise NotImplementedError
