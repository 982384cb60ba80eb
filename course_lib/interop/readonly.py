"""Hand a tensor to a kernel that only reads it, without ending copy-on-write.

`tensor.data_ptr()` returns an address that the caller may write through, so PyTorch first gives a
copy-on-write tensor its own copy of the data. Everything here stands on `const_address`, which
asks for the address and promises not to write.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch._C import DisableTorchFunctionSubclass

if TYPE_CHECKING:
    from course_lib.interop.readonly_interpreter import ConstPointer, ScratchStorage

__all__ = ["ConstDLPackWrapper", "ConstTensorWrapper", "any_cow", "const_address"]

_storage_offset: Callable[[Tensor], int] = Tensor.storage_offset  # type: ignore[assignment]


def _data_address(tensor: Tensor) -> int:
    """Where a tensor's storage starts. Asking causes no copy."""
    return torch._C._data_address(tensor)  # type: ignore[attr-defined, no-any-return]


class UnresolvedView(ValueError, BufferError):
    """A view whose memory does not hold its values. DLPack's consumers expect the second base."""


def check_resolved(tensor: Tensor) -> None:
    """Refuse a lazily negated or conjugated view, which a kernel would read with the wrong sign.

    >>> view = torch.tensor([1j]).conj()
    >>> check_resolved(view.resolve_conj())
    >>> check_resolved(view)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    course_lib.interop.readonly.UnresolvedView: this view is lazily negated or conjugated...
    """
    with DisableTorchFunctionSubclass():
        if tensor.is_neg() or tensor.is_conj():
            raise UnresolvedView(
                "this view is lazily negated or conjugated, so its memory does not hold its "
                "values: call resolve_conj() and resolve_neg() on it first"
            )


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


def any_cow(*tensors: Tensor) -> bool:
    """Whether any of `tensors` is copy-on-write, or is a view of one that is.

    >>> plain, shared = torch.zeros(8), torch._lazy_clone(torch.zeros(8))
    >>> any_cow(plain), any_cow(plain, shared[2:])
    (False, True)
    """
    return any(map(torch._C._is_cow_tensor, tensors))  # type: ignore[attr-defined]


class _ReadOnly:
    """Keeps a tensor alive and describes it, never calling a subclass's `__torch_function__`."""

    def __init__(self, tensor: Tensor) -> None:
        if not isinstance(tensor, Tensor):
            raise TypeError(
                f"{type(self).__name__} wraps a torch.Tensor, not {type(tensor).__name__}"
            )
        with DisableTorchFunctionSubclass():
            if tensor.layout is not torch.strided:
                raise ValueError(f"a {tensor.layout} tensor has no address and strides to pass on")
        check_resolved(tensor)
        self._tensor = tensor

    @property
    def dtype(self) -> torch.dtype:
        with DisableTorchFunctionSubclass():
            return self._tensor.dtype

    @property
    def device(self) -> torch.device:
        with DisableTorchFunctionSubclass():
            return self._tensor.device

    @property
    def shape(self) -> torch.Size:
        with DisableTorchFunctionSubclass():
            return self._tensor.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def dim(self) -> int:
        return len(self.shape)

    def size(self, dim: int | None = None) -> Any:
        with DisableTorchFunctionSubclass():
            return self._tensor.size() if dim is None else self._tensor.size(dim)

    def stride(self, dim: int | None = None) -> Any:
        with DisableTorchFunctionSubclass():
            return self._tensor.stride() if dim is None else self._tensor.stride(dim)

    def storage_offset(self) -> int:
        with DisableTorchFunctionSubclass():
            return _storage_offset(self._tensor)

    def element_size(self) -> int:
        return self.dtype.itemsize

    def __repr__(self) -> str:
        return f"{type(self).__name__}({tuple(self.shape)}, {self.dtype}, {self.device})"


class ConstTensorWrapper(_ReadOnly):
    """A tensor as a read-only argument of a Triton kernel.

    Triton takes any object with `data_ptr()` and `dtype` for a pointer. Declare the parameter
    `tl.const` and the compiler refuses a store through it; the interpreter always refuses one.

    >>> shared = torch._lazy_clone(torch.zeros(2, 3))
    >>> wrapper = ConstTensorWrapper(shared)
    >>> wrapper.data_ptr() == const_address(shared), wrapper.stride(), any_cow(shared)
    (True, (3, 1), True)
    """

    _scratch: ScratchStorage | None = None

    def data_ptr(self) -> int:
        return const_address(self._tensor)

    # Only Triton's interpreter calls the next two, to copy an argument to the host and back.

    def untyped_storage(self) -> ScratchStorage:
        from course_lib.interop.readonly_interpreter import ScratchStorage

        if self._scratch is None:
            self._scratch = ScratchStorage(self._tensor)
        return self._scratch

    def new_empty(self, size: int, *, device: str) -> ConstPointer:
        from course_lib.interop.readonly_interpreter import ConstPointer

        return ConstPointer(self.dtype)


class ConstDLPackWrapper(_ReadOnly):
    """A tensor as a read-only argument of a CuTe DSL kernel: `from_dlpack(ConstDLPackWrapper(t))`.

    DLPack is the protocol by which array libraries lend each other memory. A tensor's own export
    is writable, so it ends the sharing; this one lends the const address and marks it read-only.
    NumPy enforces the mark. The DSL does not: there, not storing is the kernel's promise.

    >>> import numpy
    >>> shared = torch._lazy_clone(torch.arange(3))
    >>> lent = numpy.from_dlpack(ConstDLPackWrapper(shared))
    >>> lent.tolist(), lent.flags.writeable, any_cow(shared)
    ([0, 1, 2], False, True)
    """

    def __dlpack__(self, **options: Any) -> Any:
        capsule = borrow(self._tensor).__dlpack__(**options)
        if _capsule_is_valid(capsule, _VERSIONED):  # exports from before DLPack 1.0 have no flags
            _ExportHeader.from_address(_capsule_pointer(capsule, _VERSIONED)).flags |= _READ_ONLY
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        with DisableTorchFunctionSubclass():
            return Tensor.__dlpack_device__(self._tensor)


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


class _ExportHeader(ctypes.Structure):
    """The first fields of `DLManagedTensorVersioned` in dlpack.h."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
    )


_VERSIONED = b"dltensor_versioned"
_READ_ONLY = 1
_capsule_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
