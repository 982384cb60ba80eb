"""What Triton's interpreter sees of a `ConstTensorWrapper`.

The interpreter copies each argument's storage to the host, runs the kernel on the copy and copies
it back. Done to a real storage, the last step is a write, which ends copy-on-write. It also ignores
`tl.const`. These two stand-ins put both right.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
import triton.language as tl
from triton.runtime.interpreter import TensorHandle
from triton.runtime.jit import mangle_type

from course_lib.interop.storages import as_bytes


class ScratchStorage:
    """Lends the kernel a copy of a tensor's storage, and only compares it afterwards."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._tensor = tensor
        self._before: torch.Tensor | None = None

    def data_ptr(self) -> int:
        # The interpreter files storages under this number. The real address would let a writable
        # argument on the same storage share the scratch copy, and lose its stores.
        return id(self)

    def cpu(self) -> torch.UntypedStorage:
        with torch._C.DisableTorchFunctionSubclass():
            storage = self._tensor.untyped_storage()
        self._before = as_bytes(storage).to("cpu", copy=True)
        return self._before.clone().untyped_storage()

    def copy_(self, scratch: torch.UntypedStorage) -> None:
        """Catch a store that got past `ConstPointer`, through a cast to a writable pointer."""
        before, self._before = self._before, None
        if before is not None and not torch.equal(before, as_bytes(scratch)):
            first = int((before != as_bytes(scratch)).nonzero()[0])
            raise RuntimeError(
                f"Cannot store to a constant pointer: the kernel changed byte {first} of a "
                "ConstTensorWrapper's storage. The change was discarded."
            )


class ConstPointer(tl.tensor):  # type: ignore[misc]
    """The pointer that the compiler makes for a `tl.const` parameter: `tl.store` refuses it."""

    def __init__(self, dtype: torch.dtype) -> None:
        writable = tl.str_to_ty(mangle_type(torch.empty(0, dtype=dtype, device="cpu")), None)
        const = tl.pointer_type(writable.element_ty, const=True)
        super().__init__(TensorHandle(np.zeros(1, np.uint64), const), const)
        self._itemsize = dtype.itemsize

    def set_(
        self, storage: torch.UntypedStorage, offset: int, size: Sequence[int], stride: Sequence[int]
    ) -> None:
        self._storage = storage
        self.handle.data[0] = storage.data_ptr() + offset * self._itemsize

    def untyped_storage(self) -> torch.UntypedStorage:
        return self._storage
