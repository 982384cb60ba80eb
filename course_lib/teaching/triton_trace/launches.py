"""One traced launch, and the bytes that its compiled code moved."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from course_lib.teaching.simulator.faults import Line
from course_lib.teaching.simulator.ptx import Record, Traffic
from course_lib.teaching.simulator.ptx.parser import parse
from course_lib.teaching.simulator.triton_driver import Dispatch
from course_lib.teaching.triton_trace.snapshot import Snapshot

KINDS = {"read": "load", "write": "store", "atomic": "atomic"}  # The machine's words, and Triton's.


class Moved(NamedTuple):
    """All that one place in the source moved to or from one argument."""

    kind: str
    argument: str
    line: int | None  # In the kernel's own file.
    nbytes: int


@dataclass(eq=False)
class Launch:
    """One `kernel[grid](*args)`. `inputs` names the arguments that hold the trace's inputs."""

    dispatch: Dispatch = field(repr=False)
    inputs: set[str]
    snapshot: Snapshot = field(repr=False)
    record: Record = field(default_factory=Record, repr=False)

    @property
    def kernel(self) -> Any:
        return self.dispatch.source.fn

    @property
    def args(self) -> tuple[Any, ...]:
        """Every argument, those given by name too, in the order of the kernel's parameters."""
        return self.dispatch.arguments

    @property
    def grid(self) -> tuple[int, ...]:
        """Without the ones at its end."""
        _, y, z = grid = self.dispatch.grid
        return grid[: 3 if z != 1 else 2 if y != 1 else 1]

    def program(self, block: int) -> tuple[int, ...]:
        """The `tl.program_id`s of the block with this number."""
        number = block // self.dispatch.metadata.num_ctas
        return tuple(map(int, np.unravel_index(number, self.grid, order="F")))

    @property
    def traffic(self) -> list[Traffic]:
        """The accesses to global memory. Shared memory is the compiler's business."""
        return [traffic for traffic in self.record.traffic if not traffic.shared]

    @cached_property
    def moved(self) -> list[Moved]:
        """By place in the source: the compiler may make many instructions of one `tl.load`."""
        code = parse(self.dispatch.launch.ptx, self.dispatch.launch.entry).code
        places: dict[Any, list[Traffic]] = defaultdict(list)
        for traffic in self.traffic:
            places[code[traffic.instruction].chain, traffic.kind, traffic.buffer].append(traffic)
        file = self.kernel.fn.__code__.co_filename
        return [
            Moved(KINDS[kind], argument, line_in(file, runs[0].line), _bytes_moved(runs))
            for (_, kind, argument), runs in places.items()
        ]


def line_in(file: str, line: Line | None) -> int | None:
    """The innermost line of `file` among `line` and its callers."""
    while line and line.file != file:
        line = line.caller
    return line.number if line else None


def _bytes_moved(runs: list[Traffic]) -> int:
    """The bytes that one place in the source moved, without the copies that the compiler chose.

    A small tile is loaded by several threads, and a tile that is wanted in two layouts may be
    loaded for each. So a program has moved an address as often as any one thread did with any one
    instruction.
    """
    if runs[0].kind == "atomic" or runs[0].bulk:
        return sum(len(run.address) * run.size for run in runs)
    piece = min(run.size for run in runs)
    rows = [
        np.array(
            [np.full(len(r.block), r.instruction), r.thread, r.address + at, r.block], np.int64
        )
        for r in runs
        for at in range(0, r.size, piece)
    ]
    keys = np.concatenate(rows, axis=1)
    changes = np.diff(keys[:, np.lexsort(keys)], prepend=-1) != 0
    starts = np.flatnonzero(changes.any(axis=0))
    turns = np.diff(starts, append=keys.shape[1])  # Of each thread and instruction at each address.
    new_address = changes[2:].any(axis=0)[starts]
    return int(np.maximum.reduceat(turns, np.flatnonzero(new_address)).sum()) * piece
