"""A launch as its author thinks of it: programs that load and store tiles, and call functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from course_lib.layout.access import SECTOR_BYTES
from course_lib.teaching.simulator.ptx import Buffer
from course_lib.teaching.triton_trace import probes
from course_lib.teaching.triton_trace.launches import KINDS, Launch

Kind = Literal["load", "store", "atomic"]


@dataclass(eq=False)
class Access:
    """One `tl.load`, `tl.store` or atomic of one program. The arrays have the tile's shape."""

    kind: Kind
    launch: int
    program: tuple[int, ...]
    line: int
    argument: Buffer
    addresses: np.ndarray = field(repr=False)
    mask: np.ndarray = field(repr=False)
    itemsize: int

    @property
    def offsets(self) -> np.ndarray:
        """Where each pointer points, in elements from the argument's first."""
        return (self.addresses - self.argument.address) // self.argument.itemsize

    @property
    def nbytes(self) -> int:
        return int(self.mask.sum()) * self.itemsize

    @property
    def sectors(self) -> int:
        return len(np.unique(self.addresses[self.mask] // SECTOR_BYTES))


class Call(NamedTuple):
    """One call of a device function: its first argument, its constants, and the tile it returned.

    The tiles are of int64, and hold a float as its bits.
    """

    before: np.ndarray
    settings: tuple[Any, ...]
    after: np.ndarray | None


def accesses_of(launch: Launch, number: int) -> list[Access]:
    """The accesses of the launch with this number, a program at a time."""
    replay = launch.snapshot.restore()
    originals = dict(zip(replay.buffers, launch.dispatch.launch.buffers, strict=True))
    touched = {(KINDS[t.kind], t.line and t.line.number, t.buffer) for t in launch.traffic}
    found = []
    for seen in probes.sightings(launch.dispatch, replay, probes.ACCESSES):
        kind: Any = seen.site.event
        line, program = seen.line.number if seen.line else 0, launch.program(seen.block)
        addresses, mask = seen.tiles[0, ...], seen.tiles[1, ...] != 0
        # Where two arguments share memory, the one that this line really used comes first.
        copies = sorted(originals, key=lambda copy: (kind, line, copy.name) not in touched)
        for copy, its in _by_nearest(copies, addresses, mask):
            buffer = originals[copy]
            moved, (size,) = addresses + (buffer.address - copy.address), seen.site.details
            found.append(Access(kind, number, program, line, buffer, moved, its, size))
    return sorted(found, key=lambda access: access.program)


def _by_nearest(
    buffers: list[Buffer], addresses: np.ndarray, mask: np.ndarray
) -> Iterator[tuple[Buffer, np.ndarray]]:
    """A tile may point into several tensors. Each of them, with its part of the mask."""
    ends = [(b.address, b.address + (b.length - 1) * b.itemsize) for b in buffers]
    gaps = [np.maximum(np.maximum(low - addresses, addresses - high), 0) for low, high in ends]
    whole = [i for i, gap in enumerate(gaps) if gap[mask].max(initial=0) < 2**16 and mask.any()]
    nearest = np.full(mask.shape, whole[0]) if whole else np.argmin(gaps, axis=0)
    for index in np.unique(nearest[mask] if mask.any() else nearest.flat[0]):
        yield buffers[index], mask & (nearest == index)


def calls_of(launch: Launch, name: str) -> list[Call]:
    """The launch's calls of the device function `name`, a program at a time."""
    calls: list[Call] = []
    for seen in probes.sightings(launch.dispatch, launch.snapshot.restore(), name):
        if seen.site.event == "call":
            calls.append(Call(seen.tiles[0, ...], seen.site.details, None))
        else:
            calls[-1] = calls[-1]._replace(after=seen.tiles[0, ...])
    return calls
