"""The bytes behind a pointer: where they are, how far they go, and who may write them.

C trusts every address. Here each access passes through `locate` first, so that a slip
raises an exception where C would read rubbish or crash.
"""

import ctypes
import itertools
import mmap
import os
from abc import ABC, abstractmethod
from typing import Any


class ReadOnlyError(TypeError, ValueError):
    """A write to read-only memory. `bytes` calls that a TypeError, and NumPy a ValueError."""


class Memory(ABC):
    """A run of `nbytes` bytes, which is `None` when nobody told us how many."""

    nbytes: int | None
    readonly = False

    @property
    @abstractmethod
    def start(self) -> int:
        """The address of the first byte."""

    def locate(self, offset: int, count: int, *, write: bool) -> int:
        """The address at which to read or write `count` bytes, `offset` bytes from the start."""
        return self.start + offset


class _PyBuffer(ctypes.Structure):
    """CPython's `Py_buffer`, part of its stable interface. We need only the first field."""

    _fields_ = (
        ("buf", ctypes.c_void_p),
        ("obj", ctypes.c_void_p),
        ("len_and_itemsize", ctypes.c_ssize_t * 2),
        ("readonly_and_ndim", ctypes.c_int * 2),
        ("format_shape_strides_suboffsets_internal", ctypes.c_void_p * 5),
    )


_WITH_STRIDES = 0x18  # PyBUF_STRIDES


def _first_element(view: memoryview) -> int:
    """Where `view[0, 0, ...]` lives. `ctypes.from_buffer` refuses strided and read-only views."""
    buffer = _PyBuffer()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(view), ctypes.byref(buffer), _WITH_STRIDES)
    address = buffer.buf or 0
    ctypes.pythonapi.PyBuffer_Release(ctypes.byref(buffer))
    return address


def _ctypes_owner(holder: Any) -> Any:
    """The ctypes object whose own bytes these are, through any views of it; or else `None`."""
    while holder is not None and not getattr(holder, "_b_needsfree_", False):
        if isinstance(holder, memoryview):
            holder = holder.obj
        else:
            holder = getattr(holder, "_b_base_", getattr(holder, "base", None))
    return holder


class BufferMemory(Memory):
    """The span of a Python buffer, from its lowest element to its highest.

    Holding the `memoryview` keeps the object alive, and also stops it from being resized,
    which would move its bytes. With a negative stride the first element is not the lowest:
    it lies `first` bytes in. Only `ctypes.resize` pays no heed to views, so that is watched for.
    """

    def __init__(self, view: memoryview) -> None:
        modes = zip(view.shape or (), view.strides or (), strict=True)
        reaches = [(extent - 1) * step for extent, step in modes] if view.nbytes else []
        self.first = -sum(reach for reach in reaches if reach < 0)
        self.nbytes = sum(map(abs, reaches)) + view.itemsize if view.nbytes else 0
        self.readonly = view.readonly
        self._view = view
        self._start = _first_element(view) - self.first
        self._movable = _ctypes_owner(view)

    @property
    def start(self) -> int:
        return self._start

    def locate(self, offset: int, count: int, *, write: bool) -> int:
        first = self._start + offset
        if (owner := self._movable) is not None:
            inside = first - ctypes.addressof(owner)
            if not 0 <= inside <= ctypes.sizeof(owner) - count:
                raise BufferError("ctypes.resize has moved or cut this buffer: make a new Ptr")
        return first


class UnknownMemory(Memory):
    """Whatever a bare address points at.

    We cannot tell whose bytes these are, but the operating system can tell whether touching
    them would kill the process: asked to pass them through a pipe, it reports an error.
    """

    nbytes = None

    def __init__(self, address: int) -> None:
        self._start = address

    @property
    def start(self) -> int:
        return self._start

    def locate(self, offset: int, count: int, *, write: bool) -> int:
        first = self._start + offset
        if not 0 < first <= first + count < 2**63:
            raise IndexError(f"{first:#x} is not an address in this process")
        next_page = first - first % mmap.PAGESIZE + mmap.PAGESIZE
        read_end, write_end = os.pipe()
        with open(read_end, "rb", 0) as reader, open(write_end, "wb", 0) as writer:
            for address in itertools.chain([first], range(next_page, first + count, mmap.PAGESIZE)):
                byte = (ctypes.c_char * 1).from_address(address)
                try:
                    writer.write(byte)
                except OSError:
                    raise IndexError(
                        f"this process has no memory at {address:#018x}: "
                        "it was freed, is on a GPU, or never existed"
                    ) from None
                try:
                    reader.readinto(byte if write else bytearray(1))
                except OSError:
                    raise ReadOnlyError(f"the memory at {address:#018x} is read-only") from None
        return first
