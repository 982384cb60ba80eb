"""One traced launch, and the bytes that its compiled code moved."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from course_lib.teaching.simulator.faults import Line
from course_lib.teaching.simulator.ptx import Record, Traffic
from course_lib.teaching.simulator.triton_driver import Dispatch
from course_lib.teaching.triton_trace.snapshot import Snapshot

KINDS = {"read": "load", "write": "store", "atomic": "atomic"}  # The machine's words, and Triton's.


class Moved(NamedTuple):
    """All that one instruction moved to or from one argument."""

    kind: str
    argument: str
    line: Line | None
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
        runs: dict[tuple[int, str], list[Traffic]] = defaultdict(list)
        for traffic in self.traffic:
            runs[traffic.instruction, traffic.buffer].append(traffic)
        return [
            Moved(KINDS[run[0].kind], run[0].buffer, run[0].line, _bytes_moved(run))
            for run in runs.values()
        ]


def _bytes_moved(runs: list[Traffic]) -> int:
    """The bytes of all runs of one instruction, counting once what threads did side by side.

    Where a tile has fewer elements than its program has threads, several threads load each. So a
    program has moved an address as often as the thread that moved it most.
    """
    if runs[0].kind == "atomic" or runs[0].bulk:
        return sum(len(run.address) * run.size for run in runs)
    keys = np.concatenate(
        [np.array([r.thread, r.address, r.block], np.int64) for r in runs], axis=1
    )
    new_thread, new_address, new_block = np.diff(keys[:, np.lexsort(keys)], prepend=-1) != 0
    new_place = new_address | new_block
    starts = np.flatnonzero(new_place | new_thread)
    turns = np.diff(starts, append=keys.shape[1])  # Of each thread at each place.
    return int(np.maximum.reduceat(turns, np.flatnonzero(new_place[starts])).sum()) * runs[0].size
