"""One simulation: the tensors that its kernels may touch, and the launches so far."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from . import ptx
from .faults import KernelFault
from .run import Launched, Run

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Argument:
    """A tensor, and what a kernel may assume of it."""

    tensor: Tensor
    read_only: bool = False
    unwritten: bool = False


def read_only(tensor: Tensor) -> Argument:
    """An input: a store to it is a fault."""
    return Argument(tensor, read_only=True)


def unwritten(tensor: Tensor) -> Argument:
    """An output or scratch space: reading an element before writing it is a fault."""
    return Argument(tensor, unwritten=True)


def buffer_of(name: str, argument: Argument) -> ptx.Buffer:
    """A CPU tensor as global memory. Unless it is read-only, it stops being copy-on-write."""
    from course_lib.interop.readonly import (
        check_resolved,
        const_address,
    )  # Only a simulation loads torch.

    tensor = argument.tensor
    if tensor.device.type != "cpu":
        raise TypeError(f"the simulator takes CPU tensors; `{name}` is on {tensor.device}")
    check_resolved(tensor)
    address = const_address(tensor) if argument.read_only else tensor.data_ptr()
    geometry = tensor.element_size(), tuple(tensor.shape), tensor.stride()
    return ptx.Buffer(name, address, *geometry, argument.read_only, argument.unwritten)


@dataclass
class Session:
    options: ptx.Options = field(default_factory=ptx.Options)
    run: Run = field(default_factory=Run)
    tensors: dict[ptx.Buffer, Tensor] = field(default_factory=dict)  # It keeps them alive.
    complete: bool = False  # Every tensor is added by hand, so calls need not be searched for more.

    def add(self, name: str, argument: Argument) -> ptx.Buffer:
        """Let kernels use a tensor. A name that is taken gets a number."""
        buffer = buffer_of(unused(name, {other.name for other in self.tensors}), argument)
        self.tensors[buffer] = argument.tensor
        return buffer

    def holder_of(self, address: int) -> ptx.Buffer | None:
        spans = ((b, b.length * b.itemsize) for b in self.tensors)
        return next((b for b, size in spans if 0 <= address - b.address < size), None)

    def launch(self, launch: ptx.Launch, cubin: bytes, name: str = "") -> ptx.Record:
        """Run a launch, and add it to the run. If it lists no buffers, it gets all of these."""
        launch = replace(launch, buffers=launch.buffers or list(self.tensors))

        def note(record: ptx.Record) -> None:
            arrays = {array.name: array.size // array.itemsize for array in launch.shared_arrays}
            record.lengths = arrays | record.lengths  # The machine lists only those that were used.
            shape = launch.grid, launch.block, launch.cluster, launch.dependent, launch.stream
            code = launch.entry, launch.ptx, cubin
            self.run.launches.append(Launched(name or launch.entry, *shape, record, *code))

        try:
            note(record := ptx.execute(launch, self.options))
        except KernelFault as fault:
            note(fault.run or ptx.Record())
            fault.run = self.run
            raise
        for collected in record.faults:
            collected.run = self.run
        return record


def unused(name: str, taken: set[str]) -> str:
    """`name`, or else the first of name#2, name#3 and so on that is not taken."""
    names = itertools.chain([name], (f"{name}#{n}" for n in itertools.count(2)))
    return next(name for name in names if name not in taken)


current: ContextVar[Session | None] = ContextVar("session", default=None)


@contextmanager
def session(
    *, seed: int | None = None, trace: bool = True, keep_going: bool = False, patience: float = 1
) -> Iterator[Session]:
    """Within this block, every simulated launch belongs to one run."""
    opened = Session(ptx.Options(seed=seed, trace=trace, keep_going=keep_going, patience=patience))
    token = current.set(opened)
    try:
        yield opened
    finally:
        current.reset(token)
    opened.run.never_written = {b.name: b.never_written() for b in opened.tensors if b.unwritten}
