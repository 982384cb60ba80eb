"""What the machine is given: a kernel as PTX, its grid, its parameters, and their memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..faults import Line

Triple = tuple[int, int, int]
Location = tuple[str, int, int]  # What a `.loc` says: a file, a line and a column.


@dataclass(eq=False)
class Buffer:
    """A tensor in this process's memory, which a kernel sees as global memory and changes in place.

    Only the elements that `shape` and `strides` reach belong to it, not the gaps between them.
    The caller keeps the memory alive. Give one `Buffer` to several launches, and it remembers
    what the earlier ones wrote.
    """

    name: str
    address: int
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements, and none negative.
    read_only: bool = False
    unwritten: bool = False
    written: np.ndarray | None = field(init=False, repr=False)  # A flag a byte, if `unwritten`.

    def __post_init__(self) -> None:
        self.written = np.zeros(self.length * self.itemsize, bool) if self.unwritten else None

    @property
    def length(self) -> int:
        """How many elements it spans, from its first to its last, gaps included."""
        if 0 in self.shape:
            return 0
        return 1 + sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True))

    def members(self) -> np.ndarray:
        """For each element of the span, whether it belongs to the tensor."""
        flags = np.zeros(self.length, bool)
        np.lib.stride_tricks.as_strided(flags, self.shape, self.strides)[...] = True
        return flags

    def never_written(self) -> list[int]:
        """The elements of an `unwritten` tensor that no launch has written, counted in its span."""
        if self.written is None:
            return []
        written = self.written.reshape(-1, self.itemsize).all(axis=1)
        return np.flatnonzero(self.members() & ~written).tolist()


@dataclass(frozen=True)
class SharedArray:
    """A named part of a block's dynamic shared memory."""

    name: str
    offset: int  # In bytes, as is `size`.
    size: int
    itemsize: int


@dataclass(frozen=True)
class Launch:
    """One launch of one kernel. A pointer among the `parameters` is a buffer's real address."""

    ptx: str
    entry: str
    grid: Triple
    block: Triple
    parameters: Sequence[bytes]
    buffers: Sequence[Buffer]  # Where two start at one address, in the order of their parameters.
    cluster: Triple = (1, 1, 1)
    shared_bytes: int = 0  # Dynamic shared memory. The PTX declares the static part.
    dependent: bool = False  # It may start before the launch before it ends.
    stream: int = 0  # Only recorded: launches run one after another, whatever their streams.
    # The compiler chose what each thread does, as Triton's does, and may give several the same job.
    replicated: bool = False
    may_read_gaps: bool = False  # A load between a tensor's elements is then no fault. A store is.
    shared_arrays: Sequence[SharedArray] = ()
    # What the compiler knew of a location and the PTX does not say: which shared arrays the
    # accesses there may touch, and which line of the source to show for it.
    shared_names: Mapping[Location, Sequence[str]] = field(default_factory=dict)
    lines: Mapping[Location, Line] = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    """How to run a launch."""

    seed: int | None = None  # Shuffles the order of blocks, warps and atomics.
    keep_going: bool = False  # Collect races and doubtful reads, and carry on.
    trace: bool = True  # Keep the record of accesses. The checks are the same without it.
    resident_blocks: int | None = None  # How many run at once. By default, as on an H100.
    patience: float = 1.0  # Multiplies the limits on a launch's size and on a loop's turns.
