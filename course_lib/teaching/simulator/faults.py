"""What the simulator reports when a kernel goes wrong."""

from __future__ import annotations

import linecache
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Any


class Fault(StrEnum):
    """The kinds of mistake that the simulator catches."""

    RACE = "data race"
    OUT_OF_BOUNDS = "access out of bounds"
    MISALIGNED = "misaligned access"
    UNINITIALISED = "read of uninitialised memory"
    NOT_WAITED_FOR = "missing wait"
    READ_ONLY = "store through a read-only pointer"
    DIVERGENT = "divergent barrier"
    DEADLOCK = "deadlock"
    UNDEFINED = "undefined result"
    ASSERTION = "failed assertion"
    BAD_LAUNCH = "invalid launch"


@dataclass(frozen=True)
class Line:
    """One line of a kernel's source. If it was inlined, `caller` is the line that called it."""

    file: str
    number: int
    caller: Line | None = None

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()

    def __str__(self) -> str:
        path = Path(self.file)  # Jupyter gives each cell a numbered file.
        return f"{'a cell' if path.stem.isdigit() else path.name}, line {self.number}: {self.text}"


@dataclass(frozen=True)
class Party:
    """Some threads of one block, and what they did at one line."""

    block: int
    threads: tuple[int, ...]
    action: str
    line: Line | None

    def __str__(self) -> str:
        who = f"{name_threads(self.threads)} of block {self.block} {self.action}"
        return f"{who}\n      {self.line}" if self.line else who


class KernelFault(Exception):
    """A mistake that a GPU would punish with a wrong answer, a crash or a hang, or not at all.

    `kind` says which, `parties` which threads at which lines. For a fault in memory, `buffer`
    names the allocation and `element` counts from its start.
    """

    def __init__(
        self,
        kind: Fault,
        summary: str,
        parties: Sequence[Party] = (),
        advice: str = "",
        buffer: str | None = None,
        element: int | None = None,
    ) -> None:
        super().__init__(kind, summary, tuple(parties), advice, buffer, element)
        self.kind, self.summary, self.parties, self.advice = kind, summary, tuple(parties), advice
        self.buffer, self.element = buffer, element
        self.run: Any = None  # What had happened until then.

    def __str__(self) -> str:
        lines = [f"{self.kind.capitalize()}: {self.summary}"]
        lines += [f"  - {party}" for party in self.parties]
        return "\n".join([*lines, self.advice]).strip()

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through the simulator's own code."""
        return str(self).splitlines()


class NotModelled(NotImplementedError):
    """The kernel uses an instruction, or a modifier, of which the simulator has no model."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"The simulator does not model {what}. docs/simulator.md lists what it does."
        )


class TooMuchWork(ValueError):
    """A launch that a GPU would run, but that would keep the simulator busy for too long."""


def name_threads(threads: Iterable[int]) -> str:
    """Thread numbers, with runs shortened.

    >>> name_threads([0, 1, 2, 3, 8])
    'threads 0-3, 8'
    """
    ordered = sorted(threads)
    runs = [
        [thread for _, thread in run]
        for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])
    ]
    names = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    if len(names) > 6:
        names[6:] = [f"... ({len(ordered)} in all)"]
    return ("thread " if len(ordered) == 1 else "threads ") + ", ".join(names)
