"""A launch's memory as it was before the launch, to run the launch again without touching yours."""

from __future__ import annotations

import ctypes
import dataclasses
from collections.abc import Sequence

import numpy as np

from course_lib.teaching.simulator.ptx import Buffer, Launch

MOST_BYTES = 2**26
_ALIGNMENT = 256
_MARGIN = 2**20  # Between two copies, so that a stray pointer stays nearest to its own tensor.


def bytes_of(buffer: Buffer) -> np.ndarray:
    """The memory from a buffer's first element to its last, not copied."""
    size = buffer.length * buffer.itemsize
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(buffer.address))


class Snapshot:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.fits = sum(len(bytes_of(buffer)) for buffer in launch.buffers) <= MOST_BYTES
        self._contents = [bytes_of(buffer).copy() for buffer in launch.buffers if self.fits]

    def restore(self) -> Launch:
        """The launch, on a fresh copy of its memory. Buffers that overlapped still do."""
        if not self.fits:
            raise ValueError(f"Tiles are shown for launches on at most {MOST_BYTES >> 20} MiB.")
        old = self.launch.buffers
        places, size = _lay_out(old)
        self._memory = np.zeros(size + _ALIGNMENT, np.uint8)
        start = self._memory.ctypes.data + -self._memory.ctypes.data % _ALIGNMENT
        new = [dataclasses.replace(b, address=start + places[b], unwritten=False) for b in old]
        for buffer, contents in zip(new, self._contents, strict=True):
            bytes_of(buffer)[:] = contents
        moves = {_word(a): _word(b) for a, b in zip(old, new, strict=True)}
        # A pointer is its address, and a tensor map begins with one.
        parameters = [moves.get(raw[:8], raw[:8]) + raw[8:] for raw in self.launch.parameters]
        return dataclasses.replace(self.launch, parameters=parameters, buffers=new)


def _word(buffer: Buffer) -> bytes:
    return buffer.address.to_bytes(8, "little")


def _lay_out(buffers: Sequence[Buffer]) -> tuple[dict[Buffer, int], int]:
    """Where each buffer goes in one block of memory, aligned as it was; and that block's size."""
    places, shift, end = {}, 0, -1  # `end` is the first address past those placed so far.
    for buffer in sorted(buffers, key=lambda buffer: buffer.address):
        if buffer.address >= end:
            shift = (end + shift + _MARGIN - buffer.address) // _ALIGNMENT * _ALIGNMENT
        places[buffer] = buffer.address + shift
        end = max(end, buffer.address + buffer.length * buffer.itemsize)
    return places, end + shift + 1
