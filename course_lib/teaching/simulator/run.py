"""What a simulated call did, launch by launch, and what that would cost on a GPU."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import binary
from .faults import KernelFault, Line, TooMuchWork
from .ptx.launch import Triple
from .ptx.record import Record, Traffic

MOST_LISTED = 2_000_000  # Accesses that `Run.accesses` will turn into Python objects.


class Access(NamedTuple):
    """One thread's part in one load, store or atomic.

    >>> import torch
    >>> from course_lib.teaching.simulator import simulate
    >>> launcher = "course_lib.examples.cute_maxima:block_a_row"
    >>> run = simulate(launcher, torch.ones(2, 1024), torch.empty(2))
    >>> [(a.block, a.thread) for a in run.accesses if a.kind == "write" and not a.shared]
    [(0, 0), (1, 0)]
    """

    launch: int
    block: int
    thread: int
    kind: str  # "read", "write" or "atomic"
    buffer: str
    shared: bool
    address: int
    element: int  # The first that it touches, counted from the start of the buffer.
    size: int  # In bytes.
    elements: int
    phase: int  # How many barriers the block has passed.
    line: Line | None


@dataclass(frozen=True)
class Launched:
    """One launch: the kernel as it was compiled, and the machine's record of it.

    >>> import torch
    >>> from course_lib.teaching.simulator import simulate
    >>> launcher = "course_lib.examples.cute_maxima:block_a_row"
    >>> run = simulate(launcher, torch.ones(2, 1024), torch.empty(2))
    >>> run.launches[0].grid, run.launches[0].block
    ((2, 1, 1), (256, 1, 1))
    """

    kernel: str
    grid: Triple
    block: Triple
    cluster: Triple
    dependent: bool  # It may start before the launch before it ends.
    stream: int = field(repr=False)  # 0 is the default stream.
    record: Record = field(repr=False)
    entry: str = field(repr=False)  # The compiler's name for the kernel.
    ptx: str = field(repr=False)
    cubin: bytes = field(repr=False)

    @property
    def barriers(self) -> int:
        """The most block and cluster barriers that any one block passed."""
        return self.record.barriers

    @property
    def shared_bytes(self) -> int:
        return self.record.shared_bytes

    @property
    def registers(self) -> int:
        """A thread's, in the real binary."""
        return binary.Resources.of(self.cubin, self.entry).registers

    @property
    def spills(self) -> int:
        """Bytes of local memory that a thread needs, for what did not fit in registers."""
        return binary.Resources.of(self.cubin, self.entry).spills

    @property
    def occupancy(self) -> float:
        """The share of an H100 SM's places for warps that this kernel's blocks can fill."""
        return binary.occupancy(math.prod(self.block), self.registers, self.shared_bytes)


@dataclass(repr=False)
class Run:
    """The record of one simulation. The counts follow the rules of `course_lib.layout.Request`."""

    launches: list[Launched] = field(default_factory=list)
    never_written: dict[str, list[int]] = field(default_factory=dict)  # Of `unwritten` tensors.
    compilations: int = 0  # How often the CuTe DSL traced a launcher.
    result: Any = None

    @property
    def faults(self) -> list[KernelFault]:
        """Those that `keep_going` collected."""
        return [fault for launch in self.launches for fault in launch.record.faults]

    @property
    def lengths(self) -> dict[str, int]:
        """Of each buffer, in elements."""
        return {name: n for launch in self.launches for name, n in launch.record.lengths.items()}

    @property
    def traffic(self) -> list[Traffic]:
        """Each load, store and atomic, with arrays for the threads that ran it together."""
        return [traffic for launch in self.launches for traffic in launch.record.traffic]

    @cached_property
    def accesses(self) -> list[Access]:
        """The same, thread by thread."""
        if (count := sum(len(traffic.thread) for traffic in self.traffic)) > MOST_LISTED:
            raise TooMuchWork(
                f"this run made {count:,} accesses, and at most {MOST_LISTED:,} can be listed or "
                "drawn: `select` one buffer, or try a smaller input"
            )
        return [
            access
            for number, launch in enumerate(self.launches)
            for traffic in launch.record.traffic
            for access in _accesses(number, traffic)
        ]

    def select(self, buffer: str | None = None, kind: str | None = None) -> Run:
        """The same run, with only the accesses to one buffer, or of one kind."""
        if buffer is not None and buffer not in self.lengths:
            raise KeyError(f"the run has no buffer {buffer!r}, only {', '.join(self.lengths)}")

        def narrow(record: Record) -> Record:
            kept = [t for t in record.traffic if buffer in (None, t.buffer)]
            return replace(record, traffic=[t for t in kept if kind in (None, t.kind)])

        launches = [replace(launch, record=narrow(launch.record)) for launch in self.launches]
        return replace(self, launches=launches)

    @property
    def requests(self) -> int:
        """How many loads, stores and atomics the warps sent to global memory."""
        return sum(traffic.requests for traffic in self.traffic)

    @property
    def sectors(self) -> int:
        """The 32-byte sectors that those requests touched, with no credit for caches."""
        return sum(traffic.sectors for traffic in self.traffic)

    @property
    def bank_conflicts(self) -> int:
        """The extra turns that shared memory took because lanes wanted one bank."""
        return sum(traffic.bank_conflicts for traffic in self.traffic)

    @property
    def shared_requests(self) -> int:
        """How many loads, stores and atomics the warps sent to shared memory."""
        warps = (t.block * 32 + t.thread // 32 for t in self.traffic if t.shared and not t.bulk)
        return sum(len(np.unique(warp)) for warp in warps)

    @property
    def barriers(self) -> int:
        """The block and cluster barriers that a block passed, at most, added up over launches."""
        return sum(launch.barriers for launch in self.launches)

    @property
    def instructions(self) -> int:
        """PTX instructions, counted once for each warp that ran them."""
        return sum(launch.record.instructions for launch in self.launches)

    @property
    def registers(self) -> int:
        """A thread's, in the launch that needs the most."""
        return max(launch.registers for launch in self.launches)

    @property
    def spills(self) -> int:
        """Bytes of local memory a thread, in the launch that needs the most."""
        return max(launch.spills for launch in self.launches)

    @property
    def occupancy(self) -> float:
        """The lowest of any launch."""
        return min(launch.occupancy for launch in self.launches)

    def resources(self) -> str:
        """A line for each launch: the instructions that it ran, and what it asks of an SM."""
        return "\n".join(
            f"{launch.kernel}: {launch.record.instructions:,} instructions, "
            f"{launch.registers} registers, {launch.spills:,} bytes spilled, "
            f"occupancy {launch.occupancy:.0%}"
            for launch in self.launches
        )

    def summary(self) -> str:
        """What each line of the kernel cost, the dearest first."""
        lines: dict[object, list[Traffic]] = defaultdict(list)
        for traffic in self.traffic:
            lines[traffic.line, traffic.kind, traffic.buffer].append(traffic)
        return "\n".join(text for _, text in sorted(map(_cost, lines.values()), reverse=True)[:6])

    def __repr__(self) -> str:
        lines = [
            f"{launch.kernel}: {math.prod(launch.grid)} x {math.prod(launch.block)} threads"
            + (f", {launch.shared_bytes:,} bytes of shared memory" if launch.shared_bytes else "")
            for launch in self.launches
        ]
        if self.traffic:
            lines.append(
                f"global requests: {self.requests:,}, sectors: {self.sectors:,}, "
                f"bank conflicts: {self.bank_conflicts:,}, barriers: {self.barriers:,}"
            )
        if self.faults:
            lines.append(f"faults: {len(self.faults):,}")
        return "\n".join(lines)


def _accesses(launch: int, t: Traffic) -> list[Access]:
    columns = (column.tolist() for column in (t.block, t.thread, t.address, t.element, t.phase))
    what, width = (t.kind, t.buffer, t.shared), (t.size, max(1, t.size // t.itemsize))
    return [
        Access(launch, block, thread, *what, address, element, *width, phase, t.line)
        for block, thread, address, element, phase in zip(*columns, strict=True)
    ]


def _cost(alike: list[Traffic]) -> tuple[int, str]:
    first = alike[0]
    if first.shared:
        cost, spent = sum(t.bank_conflicts for t in alike), "bank conflicts"
    else:
        cost = sum(t.sectors for t in alike)
        spent = f"sectors in {sum(t.requests for t in alike):,} requests"
    where = f"\n    {first.line}" if first.line else ""
    return cost, f"{first.kind}s of {first.buffer}: {cost:,} {spent}{where}"
