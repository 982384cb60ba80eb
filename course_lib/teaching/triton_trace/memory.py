"""What a trace knows of the memory behind tensors: which is input, and which is yet unwritten."""

from __future__ import annotations

import numpy as np
import torch

from course_lib.interop.readonly import borrow, const_address
from course_lib.interop.storages import as_bytes
from course_lib.teaching.simulator.ptx import Buffer

POISON = 0x7B  # four of these make about 1.3e36 as a float32, and 2,071,690,107 as an int32


class Allocation:
    """One storage. `written` has a flag for each byte if it came from `torch.empty`."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.storage = tensor.untyped_storage()  # kept, so that no other storage gets its id
        self.is_input = self.is_copy = False  # a copy is torch's, of an input
        self.written: np.ndarray | None = None

    @property
    def bytes(self) -> torch.Tensor:
        return as_bytes(self.storage)

    def poison(self) -> None:
        self.written = np.zeros(len(self.bytes.fill_(POISON)), bool)

    def flags(self, buffer: Buffer) -> np.ndarray | None:
        """The part of `written` that `buffer` spans. Torch has written what is not poison."""
        if self.written is None or len(self.written) != self.storage.nbytes():  # or it was resized
            return None
        first = buffer.address - const_address(self.bytes)
        span = slice(first, first + buffer.length * buffer.itemsize)
        elements = borrow(self.bytes).numpy()[span].reshape(-1, buffer.itemsize)
        self.written[span] |= np.repeat((elements != POISON).any(axis=1), buffer.itemsize)
        return self.written[span]


class Memory:
    """The allocations that a trace has met."""

    def __init__(self) -> None:
        self._allocations: dict[int, Allocation] = {}

    def __getitem__(self, tensor: torch.Tensor) -> Allocation:
        key = id(tensor.untyped_storage())
        if key not in self._allocations:
            self._allocations[key] = Allocation(tensor)
        return self._allocations[key]

    def holds_input(self, tensor: torch.Tensor) -> bool:
        known = self._allocations.get(id(tensor.untyped_storage()))
        return bool(known and (known.is_input or known.is_copy))
