"""`trace`: simulate the launches in a block, and keep account of them and of torch's copies."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from course_lib.interop.readonly import any_cow
from course_lib.teaching.kernel_checks.tensors import tensors_in
from course_lib.teaching.simulator.faults import KernelFault
from course_lib.teaching.simulator.ptx import execute
from course_lib.teaching.simulator.triton_driver import Dispatch, simulated_gpu
from course_lib.teaching.triton_trace.host import HostWatcher
from course_lib.teaching.triton_trace.launches import Launch
from course_lib.teaching.triton_trace.memory import Memory
from course_lib.teaching.triton_trace.records import Trace
from course_lib.teaching.triton_trace.snapshot import Snapshot


@contextlib.contextmanager
def trace(*inputs: Any) -> Iterator[Trace]:
    """Simulate every launch in this block on CPU tensors, and record what it does to memory.

    It needs no `setup()`, and works beside a real GPU. A bad access raises `KernelFault`, as does
    a load of what `torch.empty` left. `passes` and `bytes_copied` are counted against the tensors
    among `inputs`.
    """
    with watched(inputs, Memory()) as traced:
        yield traced


@contextlib.contextmanager
def watched(inputs: Any, memory: Memory) -> Iterator[Trace]:
    """As `trace`, for a caller who wants to look at `memory` afterwards."""
    traced, tensors = Trace(), tensors_in(inputs)
    for tensor in tensors:
        if not tensor.is_cpu:
            raise ValueError(f"A trace takes CPU tensors, but an input is on {tensor.device}.")
        memory[tensor].is_input = True
        traced.input_bytes += tensor.nbytes
    shared = {memory[tensor] for tensor in tensors if any_cow(tensor)}

    def run(dispatch: Dispatch) -> None:
        with torch._C.DisableTorchFunction():
            launch = _prepared(dispatch, memory)
        traced.launches.append(launch)
        try:
            if all(dispatch.grid):  # Triton skips an empty launch.
                launch.record = execute(dispatch.launch)
        except KernelFault as fault:
            launch.record = fault.run or launch.record
            raise

    with simulated_gpu(run=run), HostWatcher(memory, traced):
        yield traced
    traced.bytes_copied += sum(len(one.bytes) for one in shared if not any_cow(one.bytes))


def _prepared(dispatch: Dispatch, memory: Memory) -> Launch:
    """Tell the machine which bytes nothing has written yet, and note which arguments are inputs."""
    inputs = set()
    for buffer, tensor in zip(dispatch.launch.buffers, dispatch.tensors, strict=True):
        buffer.written = memory[tensor].flags(buffer)
        buffer.unwritten = buffer.written is not None
        if memory.holds_input(tensor):
            inputs.add(buffer.name)
    return Launch(dispatch, inputs, Snapshot(dispatch.launch))
