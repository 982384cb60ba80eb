"""Where the simulator steps into the CuTe DSL. All that it patches is in this module.

The DSL traces a `@cute.jit` function to MLIR, lowers that to PTX for the kernels and LLVM for the
launcher, and has the launcher compiled for the CPU. All of that still happens. But the launcher's
calls of CUDA are given bodies that lead to a `Runtime`, and what it queues goes to the machine.

The hooks go in on first use, and do nothing outside `capturing()` until `capture_always()`. So one
process can use both the simulator and a GPU.
"""

from __future__ import annotations

import functools
import inspect
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass._mlir import ir
from cutlass._mlir.dialects import cute as cute_dialect
from cutlass._mlir_helpers.op import loc_transform
from cutlass.base_dsl.compiler import Compiler
from cutlass.base_dsl.dsl import BaseDSL
from cutlass.cute import runtime as dsl_runtime
from cutlass.cutlass_dsl.cutlass import CutlassBaseDSL
from cutlass.memory import SmemAllocator
from cutlass.utils import HardwareInfo

from ..session import current
from . import cache, calls, lowering, shared_arrays, source
from .cuda_runtime import SMS, Runtime
from .shared_arrays import Field

ARCH = "sm_90a"  # An H100, unless the options of `cute.compile` name another.
CPU_ALIGNMENT = 64  # Of the memory that torch allocates, in bytes.
NO_PASSES = "builtin.module()"


@dataclass
class Compilation:
    """What the hooks learn while the DSL compiles one launcher."""

    library: str = ""  # Its lines are not the author's.
    runtime: Runtime | None = None
    exportable: Any = None  # The launcher as it was before it was linked to `runtime`.
    allocations: list[tuple[FrameType, int]] = field(default_factory=list)


_always = False
_capturing = ContextVar("capturing", default=False)
_compiling: ContextVar[Compilation | None] = ContextVar("compiling", default=None)


def capture_always() -> None:
    """From now on every kernel that this process compiles is simulated."""
    global _always
    _install()
    _always = True


@contextmanager
def capturing() -> Iterator[None]:
    """Kernels that are compiled within this block are simulated, whenever they are called."""
    _install()
    with _holding(_capturing, True):
        yield


def decorator_of(function: Any) -> str | None:
    """Whether a function, a method or a callable object is the DSL's "jit" or its "kernel"."""
    inner = inspect.unwrap(function if inspect.isroutine(function) else function.__call__)
    return getattr(inner, "_decorator_kind", None)


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@functools.cache
def _install() -> None:
    hooks: list[tuple[Any, str, Callable[..., Any]]] = [
        (BaseDSL, "_func", _trace),
        (BaseDSL, "_build_jit_function", _finish),
        (Compiler, "compile", _lower),
        (CutlassBaseDSL, "_runtime_can_run_compiled", lambda *_: True),
        (SmemAllocator, "allocate", _allocate),
        (dsl_runtime._Tensor, "__init__", _from_dlpack),
        (dsl_runtime._FakeTensor, "__init__", _align_as_a_cpu_does),
        (dsl_runtime._Pointer, "__init__", _align_as_a_cpu_does),
        (cutlass.cuda, "initialize_cuda_context", lambda *_, **__: None),
        (HardwareInfo, "__init__", lambda *_, **__: None),
        (HardwareInfo, "get_device_multiprocessor_count", lambda *_: SMS),
        (HardwareInfo, "get_max_active_clusters", _clusters),
        (ir.OpView, "__init__", _locate),
        (cute_dialect, "print_", _print),
        (cute_dialect, "print_view", _print),
    ]
    if missing := [name for owner, name, _ in hooks if not hasattr(owner, name)]:
        raise RuntimeError(
            f"The simulator cannot use CuTe DSL {cutlass.__version__}, which has no `{missing[0]}`."
            " Run `python -m pip install nvidia-cutlass-dsl==4.9.1`."
        )
    for owner, name, hook in hooks:
        setattr(owner, name, _hooked(getattr(owner, name), hook))


def _hooked(real: Callable[..., Any], hook: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(real)
    def either(*args: Any, **kwargs: Any) -> Any:
        return hook(real, *args, **kwargs) if _always or _capturing.get() else real(*args, **kwargs)

    return either


def _clusters(real: Callable[..., Any], info: Any, cluster_size: int, stream: Any = None) -> int:
    """A card fits a few fewer large clusters than this, since its SMs come in groups."""
    return SMS // cluster_size


# Tracing.


def _trace(real: Callable[..., Any], dsl: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Both `cute.compile` and a call of a `@cute.jit` function come here."""
    if _compiling.get():  # One such function calls another.
        return real(dsl, function, *args, **kwargs)
    library = source.library_below(function.__module__)
    settings, compilation = dsl.envar, Compilation(library)
    before = settings._arch, settings.lineinfo
    settings._arch, settings.lineinfo = ARCH, True
    try:
        with _holding(_compiling, compilation), loc_transform(functools.partial(_blame, library)):
            result = real(dsl, function, *args, **kwargs | {"no_cache": True})
    finally:
        settings._arch, settings.lineinfo = before
        compilation.allocations.clear()
    if session := current.get():
        session.run.compilations += 1
    names = list(inspect.signature(function).parameters)
    if kwargs.get("compile_only"):
        return Compiled(result, compilation.runtime) if compilation.runtime else result
    calls.run_queue(compilation.runtime, dict(zip(names, args, strict=False)) | kwargs)
    return result


def _blame(library: str, location: Any) -> Any:
    """The DSL marks an operation with the innermost line. Move that out of `library`."""
    frame = source.caller_of(library) if location is not None else None
    return _location_of(frame) if frame else location


def _locate(real: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """The DSL marks some operations, such as atomics and loops, with no line at all."""
    compilation = _compiling.get()
    if compilation and kwargs.get("loc", ...) is None:
        frame = source.caller_of(compilation.library) or next(source.frames(), None)
        kwargs["loc"] = _location_of(frame) if frame and source.in_a_kernel() else None
    real(*args, **kwargs)


def _location_of(frame: FrameType) -> Any:
    return ir.Location.file(frame.f_code.co_filename, frame.f_lineno, 0)


def _allocate(
    real: Callable[..., Any], allocator: Any, what: Any, *args: Any, **kwargs: Any
) -> Any:
    """Note on the allocation what its author calls it. The compiler ignores the note."""
    made = real(allocator, what, *args, **kwargs)
    if isinstance(what, cute.struct):
        fields = list(_fields(what, "", 0))
    elif isinstance(what, int):  # `allocate_tensor` and the rest ask for bytes.
        caller = sys._getframe(2).f_locals
        width = getattr(caller.get("element_type") or caller.get("size_or_type"), "width", 8)
        name = source.assigned_name((_compiling.get() or Compilation()).allocations)
        fields = [Field(name, 0, what, max(1, width // 8))]
    else:
        return made
    operations = reversed(list(ir.InsertionPoint.current.block.operations))
    allocation = next(op for op in operations if op.operation.name == "cute.memref.alloca")
    allocation.attributes[shared_arrays.FIELDS] = ir.StringAttr.get(shared_arrays.spell(fields))
    return made


def _fields(struct: Any, prefix: str, start: int) -> Iterator[Field]:
    for name, member in struct._annotations.items():
        offset = start + struct._offsets[name]
        member = member.dtype if isinstance(member, cute.struct._AlignMeta) else member
        if isinstance(member, cute.struct):
            yield from _fields(member, f"{prefix}{name}.", offset)
        elif isinstance(member, cute.struct._MemRangeMeta):
            yield Field(prefix + name, offset, member.size_in_bytes, max(1, member.elem_width // 8))
        else:
            yield Field(prefix + name, offset, size := max(1, member.width // 8), size)


def _from_dlpack(
    real: Callable[..., Any], self: Any, tensor: Any, *args: Any, **kwargs: Any
) -> None:
    if hasattr(tensor, "__dlpack__"):
        from .memory import OnGpu  # It loads torch, which the DSL can do without.

        tensor = self.on_gpu = OnGpu(tensor)
    _align_as_a_cpu_does(real, self, tensor, *args, **kwargs)


def _align_as_a_cpu_does(real: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """A GPU's tensors start on multiples of 512 bytes, so programs may promise more than 64."""
    given = inspect.signature(real).bind(*args, **kwargs)
    if (given.arguments.get("assumed_align") or 0) > CPU_ALIGNMENT:
        given.arguments["assumed_align"] = CPU_ALIGNMENT
    real(*given.args, **given.kwargs)


def _print(real: Callable[..., Any], what: Any, *args: Any, **kwargs: Any) -> Any:
    """A launcher may print a CPU tensor, but not one that passes for a GPU's: cast it back."""

    def readable(value: Any) -> Any:
        if not re.match(r"!cute.memref<\w+, gmem", str(value.type)):
            return value
        tensor = cute.tensor._Tensor(value)
        pointer = cute.make_ptr(tensor.dtype, tensor.iterator.toint(), cutlass.AddressSpace.generic)
        return cute.make_tensor(pointer, tensor.layout).value

    if not source.in_a_kernel():
        what = list(map(readable, what)) if isinstance(what, list | tuple) else readable(what)
    return real(what, *args, **kwargs)


# Compiling.


def _lower(
    real: Callable[..., Any], compiler: Any, module: Any, pipeline: str, *args: Any, **kwargs: Any
) -> Any:
    compilation = _compiling.get()
    if not compilation:
        return real(compiler, module, pipeline, *args, **kwargs)

    remarks = kwargs.get("collect_compiler_diagnostics")  # Only compiling gives those.
    key = None if remarks else lowering.cache_key(module, pipeline)
    if key and (program := cache.load(key)):
        module = ir.Module.parse(program.host_code)
    else:
        started, kernels = time.process_time(), lowering.kernels_in(module)
        hook, compiler._post_compile_hook = compiler._post_compile_hook, None
        with tempfile.TemporaryDirectory() as folder:
            pipeline, text = lowering.keep("ptx", pipeline, folder)
            pipeline, cubin = lowering.keep("cubin", pipeline, folder)
            try:
                real(compiler, module, pipeline, *args, **kwargs)
            finally:
                compiler._post_compile_hook = hook
            code = lowering.bytecode(module), text().decode().strip("\0"), cubin()
        program = cache.Program(*code, kernels)
        if key:
            cache.store(key, program, time.process_time() - started)
    real(compiler, module, NO_PASSES, *args, **kwargs)  # This adds the entry point for TVM-FFI.
    compilation.runtime = Runtime(program)
    compilation.exportable = ir.Module.parse(lowering.bytecode(module))
    lowering.link(module, compilation.runtime)
    return module


def _finish(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Keep the DSL's Python from asking CUDA about this launcher, or handing it over to unload."""
    compiled, compilation = real(*args, **kwargs), _compiling.get()
    if compilation and compilation.runtime:
        load = compiled._load_cuda_library
        compiled.num_devices, compiled._load_cuda_library = 1, lambda: load()[:0]
        compiled.linked, compiled.ir_module = compiled.ir_module, compilation.exportable
    return compiled


# Calling.


class Compiled:
    """What `cute.compile` returns: the DSL's own object, whose calls end on the machine."""

    def __init__(self, compiled: Any, runtime: Runtime, launcher: Any = None) -> None:
        self._compiled, self._runtime, self._launcher = compiled, runtime, launcher or compiled

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        names = self._compiled.execution_args.signature.parameters
        given = dict(zip(names, args, strict=False)) | kwargs
        if hasattr(self._compiled, "_create_tvm_ffi_function"):
            args, kwargs = (
                calls.for_tvm_ffi(args),
                {k: calls.for_tvm_ffi(v) for k, v in kwargs.items()},
            )
        with capturing():
            result = self._launcher(*args, **kwargs)
        calls.run_queue(self._runtime, given)
        return result

    def to(self, device: object = None) -> Compiled:
        return Compiled(self._compiled, self._runtime, self._compiled.to(device))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled, name)


# An error of the DSL's quotes the innermost line that is in no module of its own. That must be the
# author's, and not one of these hooks.
__name__ = "cutlass.simulator_hooks"
