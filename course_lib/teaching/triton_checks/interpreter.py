"""Running kernels on Triton's interpreter, one program at a time, with every access judged.

Triton chooses between compiling and interpreting once, when it is imported, and its interpreter
leaves `triton.language` patched so that nothing compiles afterwards. This module drives the
interpreter itself and undoes each patch, so one process can trace a kernel, compile it and run it
on a GPU.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import math
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import triton
from numpy.typing import NDArray
from triton.runtime import interpreter
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction, KernelParam

from course_lib.interop.readonly import any_cow
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.kernel_checks.tensors import tensors_in
from course_lib.teaching.triton_checks.host import HostWatcher
from course_lib.teaching.triton_checks.language import (
    TRITON_FOLDER,
    as_interpreted,
    interpreted_language,
)
from course_lib.teaching.triton_checks.memory import POISON, Memory, argument_for
from course_lib.teaching.triton_checks.records import Access, Argument, Kind, Launch, Trace

# An address needs 48 bits. The top ones say which argument a pointer came from, and survive all
# pointer arithmetic, so straying from one tensor into the next is caught too.
ADDRESS_BITS = 50
_PLUMBING = (TRITON_FOLDER, str(Path(__file__).parent))
_NO_TENSOR = Argument("a null pointer", 0, 1, (0,), (1,))


@contextlib.contextmanager
def trace(*inputs: Any) -> Iterator[Trace]:
    """Interpret every launch in this block on CPU tensors, and record what it does to memory.

    A bad access raises `KernelFault` before it happens. `passes` and `bytes_copied` are counted
    against the tensors among `inputs`.
    """
    with watched(inputs) as memory:
        yield memory.trace


@contextlib.contextmanager
def watched(inputs: Any, source: str = "", seconds: float = math.inf) -> Iterator[Memory]:
    """As `trace`, with lines from the file `source` where possible, and a limit on CPU time."""
    memory, tensors = Memory(Trace()), tensors_in(inputs)
    for tensor in tensors:
        _require_cpu("an input", tensor)
        memory.buffer(tensor).is_input = True
        memory.trace.input_bytes += tensor.nbytes
    shared = {memory.buffer(tensor) for tensor in tensors if any_cow(tensor)}
    machine = _Machine(memory, source, [argument_for("an input", t) for t in tensors])
    machine.deadline = time.thread_time() + seconds
    with machine.installed(), HostWatcher(memory):
        yield memory
    memory.trace.bytes_copied += sum(len(b.bytes) for b in shared if not any_cow(b.bytes))


class _Machine:
    """Stands in for the GPU."""

    def __init__(self, memory: Memory, source: str, inputs: list[Argument]) -> None:
        self.memory, self.source, self.inputs = memory, source, inputs
        self.arguments: list[Argument] = []
        self.program: tuple[int, ...] = ()
        self.deadline = math.inf
        self.function = functools.cache(as_interpreted)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        builder = interpreter.interpreter_builder
        changes: list[tuple[Any, str, Any]] = [
            (builder, "create_masked_load", self.loading(builder.create_masked_load)),
            (builder, "create_masked_store", self.storing(builder.create_masked_store)),
            (builder, "create_atomic_rmw", self.updating(builder.create_atomic_rmw)),
            (builder, "create_atomic_cas", self.swapping(builder.create_atomic_cas)),
            (Autotuner, "_bench", lambda *_, **__: [0.0]),  # nothing to time: take the first config
        ]
        for kind in (JITFunction, interpreter.InterpretedFunction):
            changes.append((kind, "run", lambda kernel, *a, **k: self.launch(kernel, a, **k)))
            changes.append((kind, "__call__", lambda f, *a, **k: self.call(f.fn, a, k)))
        if not triton.knobs.runtime.interpret:  # a kernel defined in the block must still compile
            changes.append((interpreter, "InterpretedFunction", JITFunction))
        with contextlib.ExitStack() as stack:
            stack.enter_context(triton.knobs.runtime.scope())
            triton.knobs.runtime.interpret = True  # libraries then accept CPU tensors
            for owner, name, replacement in changes:
                stack.enter_context(patch.object(owner, name, replacement))
            yield

    def call(self, fn: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A kernel's call of a device function."""
        if args and isinstance(args[0], triton.language.tensor):
            self.memory.trace.elements_given[fn.__name__] += args[0].handle.data.size
        return self.function(fn)(*args, **kwargs)

    def launch(
        self, kernel: Any, args: tuple[Any, ...], /, *, grid: Any, warmup: bool, **kwargs: Any
    ) -> None:
        if warmup:
            return
        signature = inspect.signature(kernel.fn)
        bound = signature.bind(*args, **{k: kwargs[k] for k in kwargs if k in signature.parameters})
        bound.apply_defaults()
        grid = tuple(grid(bound.arguments) if callable(grid) else grid)
        if not 1 <= len(grid) <= 3:
            raise Failed(f"A grid has one to three numbers, not {grid}.")
        self.memory.trace.launches.append(Launch(kernel, grid, args, kwargs))
        self.memory.begin_launch()
        self.arguments = []
        builder, padding = interpreter.interpreter_builder, 3 - len(grid)
        values = {}
        with torch._C.DisableTorchFunction():
            for name, value in bound.arguments.items():
                declared = KernelParam(0, signature.parameters[name], False, False)
                keep = declared.is_constexpr
                values[name] = value if keep else self.receive(name, value, declared.is_const)
            with np.errstate(all="ignore"), interpreted_language(self.deadline):
                builder.set_grid_dim(*grid, *[1] * padding)
                for self.program in itertools.product(*map(range, grid)):
                    builder.set_grid_idx(*self.program, *[0] * padding)
                    self.memory.begin_program()
                    self.function(kernel.fn)(**values)

    def receive(self, name: str, value: Any, const: bool) -> Any:
        """An argument as the kernel sees it. A tensor becomes a pointer that knows its origin."""
        if isinstance(value, tuple):
            fields = getattr(value, "_fields", None)
            labels = [f"{name}.{f}" for f in fields] if fields else None
            items = [
                self.receive(labels[i] if labels else f"{name}[{i}]", item, const)
                for i, item in enumerate(value)
            ]
            return type(value)(*items) if fields else tuple(items)
        if not all(hasattr(value, part) for part in ("data_ptr", "shape", "stride", "device")):
            return interpreter._implicit_cvt(value)
        _require_cpu(name, value)
        pointer = interpreter._implicit_cvt(value)  # calls data_ptr(), as a real launch does
        writable = isinstance(value, torch.Tensor) and not const
        if isinstance(value, torch.Tensor):
            self.memory.buffer(value)
        self.arguments.append(argument_for(name, value, read_only=not writable))
        pointer.handle.data |= np.uint64(len(self.arguments) << ADDRESS_BITS)
        return pointer

    def admit(self, kind: Kind, pointers: Any, mask: Any, values: Any = None) -> Any:
        """Judge one access, and return the real addresses to carry it out with."""
        tagged = pointers.data.astype(np.int64)
        mask = np.broadcast_to(mask, tagged.shape).astype(bool)
        # Rounding keeps a pointer with its argument when it falls below address 0.
        tags = (tagged + (1 << ADDRESS_BITS - 2)) >> ADDRESS_BITS
        addresses = tagged - (tags << ADDRESS_BITS)
        values = None if values is None else np.broadcast_to(values, tagged.shape)
        line, in_source = self.line()
        itemsize = max(pointers.get_element_ty().primitive_bitwidth // 8, 1)
        launch = len(self.memory.trace.launches) - 1
        for tag in np.unique(tags[mask] if mask.any() else tags.flat[0]):
            lanes = mask & (tags == tag)
            argument = self.origin(int(tag), addresses[lanes])
            access = Access(
                kind, launch, self.program, line, argument, addresses, lanes, itemsize, in_source
            )
            self.memory.admit(access, values)
        return interpreter.TensorHandle(addresses.astype(np.uint64), pointers.dtype)

    def origin(self, tag: int, addresses: NDArray[np.int64]) -> Argument:
        if 0 < tag <= len(self.arguments):
            return self.arguments[tag - 1]
        # The address came as a plain integer, so all we can ask is which tensor it lands in.
        known = [*self.arguments, *self.inputs] if tag == 0 else []
        return next((a for a in known if a.owns(addresses).any()), _NO_TENSOR)

    def line(self) -> tuple[int, bool]:
        """The innermost line in `source`, or failing that in any kernel."""
        stack = traceback.walk_stack(sys._getframe())
        inside = itertools.takewhile(lambda step: step[0].f_code is not _LAUNCH, stack)
        frames = [(frame.f_code.co_filename, line) for frame, line in inside]
        written = [(file, line) for file, line in frames if not file.startswith(_PLUMBING)]
        file, line = next((frame for frame in written if frame[0] == self.source), written[0])
        return line, file == self.source

    def loading(self, real: Any) -> Any:
        def load(pointers: Any, mask: Any, other: Any, *rest: Any, **more: Any) -> Any:
            loaded = real(self.admit("load", pointers, mask.data), mask, other, *rest, **more)
            # With no `other` a masked lane is undefined; the interpreter's 0 would hide that.
            if other is None and loaded.data.size > 1:
                loaded.data = np.where(mask.data, loaded.data, _junk(loaded.data))
            return loaded

        return load

    def storing(self, real: Any) -> Any:
        return lambda pointers, value, mask, *rest: real(
            self.admit("store", pointers, mask.data, value.data), value, mask, *rest
        )

    def updating(self, real: Any) -> Any:
        return lambda operation, pointers, value, mask, *rest: real(
            operation, self.admit("atomic", pointers, mask.data), value, mask, *rest
        )

    def swapping(self, real: Any) -> Any:
        return lambda pointers, *rest: real(self.admit("atomic", pointers, True), *rest)


_LAUNCH = _Machine.launch.__code__


def _junk(like: NDArray[Any]) -> NDArray[Any]:
    """Huge values of alternating sign, which upset a maximum, a minimum and a count alike."""
    raw = np.full((like.size, like.itemsize), POISON, np.uint8)
    raw[1::2, -1] = 0xFA
    return raw.view(like.dtype).reshape(like.shape)


def _require_cpu(name: str, tensor: Any) -> None:
    if tensor.device.type != "cpu":
        raise Failed(
            f"A traced kernel takes CPU tensors, but {name} is on {tensor.device}. Allocate on "
            "the input's device: `device=x.device`."
        )
