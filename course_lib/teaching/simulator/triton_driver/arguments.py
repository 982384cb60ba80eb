"""From a Triton kernel's arguments to its parameters' bytes, and the memory that they point at."""

from __future__ import annotations

import bisect
import inspect
import struct
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from triton.backends.nvidia.driver import make_tensordesc_arg

from course_lib.interop.readonly import ConstTensorWrapper, any_cow, const_address
from course_lib.interop.storages import as_bytes

from ..live import live_storages
from ..ptx import Buffer

_FLOATS = {"fp16": "e", "fp32": "f", "fp64": "d"}
_LIKELY_ADDRESSES = range(2**22, 2**48)
_LONGEST_TABLE = 2**16  # A longer tensor of integers is not searched for addresses.


class Arguments:
    """One launch's arguments, flattened as Triton's own launcher flattens them."""

    def __init__(self, signature: dict[str, Any], values: Iterable[Any], maps: Any) -> None:
        self.parameters: list[bytes] = []
        self.buffers: list[Buffer] = []
        self.tensors: list[Tensor] = []  # Behind each buffer. It must outlive the launch.
        self._maps = iter(maps or ())  # What the compiler chose for each tensor descriptor.
        self._bare: dict[int, str] = {}  # Addresses that came without their tensor.
        with torch._C.DisableTorchFunction():
            for (name, kind), value in zip(signature.items(), values, strict=True):
                self.add(name, kind, value)
            self._find_bare_addresses()

    def add(self, name: str, kind: Any, value: Any) -> None:
        """`kind` is Triton's name for the argument's type, or a tuple of them."""
        if isinstance(kind, tuple):
            fields = [f".{field}" for field in getattr(value, "_fields", ())]
            for i, item in enumerate(value):
                self.add(name + (fields[i] if fields else f"[{i}]"), kind[i], item)
            for i, tensor in enumerate(getattr(value, "tensors", ())):  # A list, packed in words.
                if tensor is not None and isinstance(value.data[i], int):
                    self._add_buffer(f"{name}.data[{i}]", tensor, not value.writable.value)
        elif kind.startswith("*"):
            self._add_pointer(name, value, const=kind.startswith("*k"))
        elif kind.startswith("tensordesc"):
            self._add_descriptor(name, value)
        elif kind != "constexpr":
            self.parameters.append(_scalar(kind, value))
            if kind in ("i64", "u64") and value in _LIKELY_ADDRESSES:
                self._bare.setdefault(value, name)

    def _add_pointer(self, name: str, value: Any, const: bool) -> None:
        # As on a GPU, `data_ptr()` ends a tensor's copy-on-write.
        address = value.data_ptr() if hasattr(value, "data_ptr") else int(value or 0)
        self.parameters.append(_scalar("u64", address))
        if (tensor := _tensor_behind(value, address)) is not None:
            self._add_buffer(name, tensor, const or _promises_to_read(value, tensor))
        elif address:
            self._bare.setdefault(address, name)

    def _add_descriptor(self, name: str, descriptor: Any) -> None:
        """A tensor map where the card has TMA, and a pointer with its layout where it has not."""
        unused = [None] * (len(inspect.signature(make_tensordesc_arg).parameters) - 2)
        first, *numbers = make_tensordesc_arg(descriptor, next(self._maps, None), *unused)
        self._add_pointer(name, descriptor.base, const=False)
        if isinstance(first, bytes):
            self.parameters[-1] = first
        rank = len(descriptor.shape)
        kinds = ["u1" if isinstance(number, bool) else "i64" for number in numbers]
        kinds[-2 * rank : -rank] = ["i32"] * rank
        self.parameters += map(_scalar, kinds, numbers)

    def _add_buffer(self, name: str, tensor: Tensor, read_only: bool) -> None:
        if not tensor.is_cpu:
            raise ValueError(
                f"A simulated kernel takes CPU tensors, but {name} is on {tensor.device}. "
                "Allocate on the input's device: `device=x.device`."
            )
        layout = tuple(tensor.shape), tensor.stride()
        self.buffers.append(
            Buffer(name, const_address(tensor), tensor.itemsize, *layout, read_only)
        )
        self.tensors.append(tensor)
        if tensor.dtype in (torch.int64, torch.uint64) and tensor.numel() <= _LONGEST_TABLE:
            numbers = tensor.view(torch.int64).flatten().tolist()
            if all(number == 0 or number in _LIKELY_ADDRESSES for number in numbers):
                self._bare |= {n: f"{name}[{i}]" for i, n in enumerate(numbers) if n}

    def _find_bare_addresses(self) -> None:
        """A table of pointers may lead to any tensor, so look among all that are alive."""
        addresses = sorted(self._bare)
        for span, tensor in dict(live_storages() if addresses else ()).items():
            at = bisect.bisect_left(addresses, span.start)
            if at < len(addresses) and addresses[at] in span:
                whole = as_bytes(tensor.untyped_storage())
                whole = whole if len(whole) % tensor.itemsize else whole.view(tensor.dtype)
                self._add_buffer(
                    f"the memory at {self._bare[addresses[at]]}", whole, any_cow(tensor)
                )


def _scalar(kind: str, value: Any) -> bytes:
    """A number in the type that Triton calls `kind`.

    >>> _scalar("i16", -2), _scalar("u1", True), _scalar("bf16", 1.0)
    (b'\\xfe\\xff', b'\\x01', b'\\x80?')
    """
    if kind == "bf16":
        return _scalar("fp32", value)[2:]
    if kind in _FLOATS:  # Through torch, so that too great a number becomes infinity.
        rounded = torch.tensor(value, dtype=getattr(torch, f"float{kind[2:]}"), device="cpu")
        return struct.pack(_FLOATS[kind], rounded.item())
    size = max(int(kind[1:]) // 8, 1)
    return (int(value) % 256**size).to_bytes(size, "little")


def _tensor_behind(value: Any, address: int) -> Tensor | None:
    """Triton takes any object with a `data_ptr()`. A wrapper keeps its tensor as an attribute."""
    candidates = [value, *getattr(value, "__dict__", {}).values()]
    tensors = (candidate for candidate in candidates if isinstance(candidate, Tensor))
    return next((tensor for tensor in tensors if const_address(tensor) == address), None)


def _promises_to_read(value: Any, tensor: Tensor) -> bool:
    """Whether it is a read-only wrapper: ours, or any that left a shared tensor shared."""
    return isinstance(value, ConstTensorWrapper) or any_cow(tensor)
