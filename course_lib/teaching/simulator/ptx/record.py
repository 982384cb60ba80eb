"""What the machine gives back: the record of a launch's accesses, and what they cost.

The counts follow the rules of `course_lib.layout.Request`, for all warps at once.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from course_lib.layout.access import BANK_BYTES, BANKS, SECTOR_BYTES, WARP_SIZE

from ..faults import KernelFault, Line


@dataclass(eq=False)
class Traffic:
    """One load, store or atomic on one buffer, by all the threads that ran it together.

    The arrays have an entry for each access. A bulk copy or a `wgmma` is not made of a warp's
    requests: it is listed in pieces, under the thread that started it, and has no bank conflicts.
    """

    kind: str  # "read", "write" or "atomic"
    buffer: str
    shared: bool
    opcode: str
    instruction: int  # Its number in the kernel.
    line: Line | None
    size: int  # Bytes an access.
    itemsize: int  # Bytes an element of the buffer.
    start: int  # The address of the buffer's element 0.
    block: np.ndarray
    thread: np.ndarray  # Within its block.
    address: np.ndarray  # In shared memory, counted from the block's first byte.
    phase: np.ndarray  # How many barriers the block had passed.
    bulk: bool = False

    @property
    def element(self) -> np.ndarray:
        """The first element that each access touches."""
        return (self.address - self.start) // self.itemsize

    def _groups(self, lanes: int) -> np.ndarray:
        """Numbers the groups of `lanes` neighbouring threads from 0, and gives each access's."""
        names = self.block.astype(np.int64) * 1024 + self.thread // lanes
        return np.unique(names, return_inverse=True)[1]

    @cached_property
    def requests(self) -> int:
        """How many warps sent it to global memory."""
        return 0 if self.shared else int(self._groups(WARP_SIZE).max()) + 1

    @cached_property
    def sectors(self) -> int:
        """The 32-byte sectors that each request touched, added up."""
        if self.shared:
            return 0
        sector = self.address // SECTOR_BYTES
        sector -= sector.min()
        return len(np.unique(self._groups(WARP_SIZE) * (sector.max() + 1) + sector))

    @cached_property
    def bank_conflicts(self) -> int:
        """The extra turns that shared memory took because lanes wanted one bank."""
        if not self.shared or self.bulk:
            return 0
        # Wide accesses go by half or quarter warps. They are aligned, so two of them that meet in
        # one bank meet in their first.
        groups = self._groups(BANKS * BANK_BYTES // max(self.size, BANK_BYTES))
        wanted = np.unique(groups << 32 | self.address // BANK_BYTES)
        queues = (wanted >> 32) * BANKS + wanted % BANKS
        turns = np.bincount(queues, minlength=(groups.max() + 1) * BANKS).reshape(-1, BANKS)
        return int((turns.max(axis=1) - 1).sum())


@dataclass
class Record:
    """What one launch did. A `KernelFault` carries the record until then, as its `run`."""

    traffic: list[Traffic] = field(default_factory=list)  # In order. Empty with `trace=False`.
    faults: list[KernelFault] = field(default_factory=list)  # Those that `keep_going` collected.
    lengths: dict[str, int] = field(default_factory=dict)  # Of each buffer, in elements.
    instructions: int = 0  # PTX instructions, counted once for each warp that ran them.
    barriers: int = 0  # The most block and cluster barriers that one block passed.
    shared_bytes: int = 0  # A block's, static and dynamic.
    # For each run of `probe`, an instruction of our own: its blocks, threads, operands and line.
    probes: list[tuple[np.ndarray, np.ndarray, list[np.ndarray], Line | None]] = field(
        default_factory=list
    )
