"""Find the address without asking to write (write it)

Return what `tensor.data_ptr()` would, and leave a copy-on-write tensor shared.
`torch._C._data_address(tensor)` is where the tensor's storage starts. The tensor
may be a view that starts further in, and may have any dtype.

Save, then run check("const_address") in the lesson.
Stuck? Run hint("const_address").
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch._C import DisableTorchFunctionSubclass

from course_lib.interop import check_resolved


def const_address(tensor: Tensor) -> int:
    """The address of `tensor`'s first element, for reading only. A shared tensor stays shared.

    The address holds until the tensor is written to or freed, so ask again for each launch.

    >>> original = torch.zeros(8)
    >>> shared = torch._lazy_clone(original)
    >>> const_address(shared[2:]) - const_address(original)
    8
    """
    raise NotImplementedError
