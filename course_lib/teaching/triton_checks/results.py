"""Holding a host function's result against its trace: who stored what, and what nobody stored."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from course_lib.interop.readonly import const_address
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.kernel_checks.tensors import tensors_in
from course_lib.teaching.simulator.faults import Line
from course_lib.teaching.simulator.ptx import Buffer, Traffic
from course_lib.teaching.triton_trace.launches import Launch
from course_lib.teaching.triton_trace.memory import Memory
from course_lib.teaching.triton_trace.records import Trace


class Store(NamedTuple):
    """The store that came nearest to some address, and missed it by `distance` bytes."""

    distance: int
    argument: Buffer
    program: tuple[int, ...]
    line: Line | None

    def __str__(self) -> str:
        number = self.program[0] if len(self.program) == 1 else self.program
        return f"program {number}" + (f", line {self.line.number}" if self.line else "")


class Unsound(Failed):
    """A failure that one store explains, or lies nearest to: at `element` of its argument."""

    def __init__(self, message: str, kind: str, store: Store | None, address: int) -> None:
        super().__init__(message, kind=kind)
        self.store = store
        self.element = (address - store.argument.address) // store.argument.itemsize if store else 0


def address_of(tensor: Tensor, index: tuple[int, ...]) -> int:
    return const_address(tensor) + int(np.dot(index, tensor.stride())) * tensor.itemsize


def _stores(trace: Trace) -> Iterator[tuple[Launch, Traffic, Buffer, Tensor]]:
    """The latest first."""
    for launch in reversed(trace.launches):
        buffers, tensors = launch.dispatch.launch.buffers, launch.dispatch.tensors
        named = {b.name: (b, tensor) for b, tensor in zip(buffers, tensors, strict=True)}
        for traffic in reversed(launch.traffic):
            if traffic.kind != "read":
                yield launch, traffic, *named[traffic.buffer]


def nearest_store(trace: Trace, tensor: Tensor, address: int) -> Store | None:
    """Of the stores into the storage of `tensor`, the last of those nearest to `address`."""
    candidates = []
    for launch, traffic, buffer, target in _stores(trace):
        if target.untyped_storage() is tensor.untyped_storage():
            first = traffic.address.astype(np.int64)
            gaps = np.maximum(np.maximum(first - address, address - (first + traffic.size - 1)), 0)
            program = launch.program(int(traffic.block[gaps.argmin()]))
            candidates.append(Store(int(gaps.min()), buffer, program, traffic.line))
    return min(candidates, key=lambda store: store.distance, default=None)


def require_sound(result: Any, trace: Trace, memory: Memory) -> None:
    """Every element of the result was written, by kernels that left their inputs alone."""
    outputs = tensors_in(result)
    if any(output.numel() for output in outputs) and not any(_stores(trace)):
        fault = "stored nothing" if trace.launches else "was never launched"
        if trace.launches and 0 in trace.launches[-1].grid:
            fault = f"never ran, since its grid is {trace.launches[-1].grid}"
        raise Failed(f"Your kernel {fault}. The result must come from a `tl.store`.")
    for number, output in enumerate(outputs):
        _require_written(
            output, f"result[{number}]" if len(outputs) > 1 else "result", trace, memory
        )
    returned = {memory[output] for output in outputs}
    for launch, traffic, buffer, tensor in _stores(trace):
        if memory[tensor].is_input and memory[tensor] not in returned:
            store = Store(0, buffer, launch.program(int(traffic.block[0])), traffic.line)
            message = (
                f"{str(store).capitalize()} stores to {buffer.name} + {traffic.element[0]}, which "
                "is an input. The caller's data must be left as it was."
            )
            raise Unsound(message, "input", store, int(traffic.address[0]))


def _require_written(tensor: Tensor, name: str, trace: Trace, memory: Memory) -> None:
    whole = Buffer(name, const_address(tensor), tensor.itemsize, tensor.shape, tensor.stride())
    if (flags := memory[tensor].flags(whole)) is None:
        return
    by_element = flags.reshape(-1, tensor.itemsize).all(axis=1)
    missing = ~np.lib.stride_tricks.as_strided(by_element, tensor.shape, tensor.stride())
    if not missing.any():
        return
    index = np.argwhere(missing)[0].tolist()
    address, share = address_of(tensor, index), f"{missing.sum():,} of its {missing.size:,}"
    message = f"{name}{index} was never written; {share} elements were not."
    if store := nearest_store(trace, tensor, address):
        message += (
            f" The store that came nearest is by {store}. Is the grid too small, or the mask too "
            "tight?"
        )
    raise Unsound(message, f"unwritten {index} {share}", store, address)
