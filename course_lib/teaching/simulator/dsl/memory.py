"""Finding the memory behind a call's arguments, and passing it off as a GPU's."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterable
from typing import Any

import torch

from course_lib.interop.readonly import (
    ConstDLPackWrapper,
    _capsule_is_valid,
    _capsule_pointer,
    borrow,
)

from ..live import live_storages
from ..session import Argument, Session, buffer_of

CPU, CUDA = 1, 2  # DLPack's numbers for them.
# Where the device's type lies in each of DLPack's two structures, in bytes.
DEVICE_TYPE = {b"dltensor": 8, b"dltensor_versioned": 40}
PLAUSIBLE = range(1 << 20, 1 << 48)  # Other numbers are no addresses.
ADDRESS_TYPES, LONGEST_TABLE = (torch.int64, torch.uint64), 1024


class OnGpu:
    """A CPU tensor that tells DLPack that it is on a GPU.

    The DSL would give a CPU tensor a generic pointer, and compile other instructions for it.
    """

    def __init__(self, source: Any) -> None:
        if source.__dlpack_device__()[0] != CPU:
            raise TypeError("a simulated kernel takes CPU tensors, and this one is on a GPU")
        self.source = source
        if isinstance(source, ConstDLPackWrapper):
            self.argument = Argument(source._tensor, read_only=True)
        else:
            tensor = source if isinstance(source, torch.Tensor) else torch.from_dlpack(source)
            self.argument = Argument(tensor)

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, 0

    def __dlpack__(self, *, stream: object = None, **options: Any) -> Any:
        capsule = self.source.__dlpack__(**options)
        for name, offset in DEVICE_TYPE.items():
            if _capsule_is_valid(capsule, name):
                ctypes.c_int.from_address(_capsule_pointer(capsule, name) + offset).value = CUDA
        return capsule


def admit(session: Session, found: Iterable[tuple[str, Argument | int]]) -> None:
    """Add a call's tensors to the session, under their parameters' names.

    A bare address stands for whichever live tensor it points into. So does one in a table of them.
    """
    addresses = []
    for name, thing in found:
        if isinstance(thing, int):
            addresses.append((name, thing))
            continue
        if not _is_known(session, name, thing):
            session.add(name, thing)
        if thing.tensor.dtype in ADDRESS_TYPES and thing.tensor.numel() <= LONGEST_TABLE:
            entries = enumerate(thing.tensor.flatten().tolist())
            addresses += [(f"*{name}[{i}]", entry) for i, entry in entries]
    live = functools.cache(live_storages)
    for name, address in addresses:
        if address in PLAUSIBLE and not session.holder_of(address):
            owner = next((tensor for span, tensor in live() if address in span), None)
            if owner is not None:  # A pointer has no shape to keep to, so it gets all the storage.
                length = owner.untyped_storage().nbytes() // owner.itemsize
                session.add(name, Argument(borrow(owner.detach()).as_strided((length,), (1,), 0)))


def _is_known(session: Session, name: str, argument: Argument) -> bool:
    """Whether an earlier call had this tensor, or it is a view of one that carries a promise."""
    new = buffer_of(name, argument)
    old = session.holder_of(new.address)
    if old is None:
        return False
    same = (old.address, old.shape, old.strides) == (new.address, new.shape, new.strides)
    return old.read_only or old.unwritten or same
