"""Around a call of a compiled launcher: its arguments before, and its queued launches after.

A program may use the DSL without torch, so `memory` is imported only once there is a tensor.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from cutlass.cute import runtime as dsl_runtime

from .. import ptx
from ..session import Argument, Session, current
from .cuda_runtime import Runtime


def for_tvm_ffi(value: Any) -> Any:
    """TVM-FFI takes torch's tensors as they are, and checks that they are on a GPU."""
    import tvm_ffi

    from .memory import OnGpu

    if isinstance(value, list | tuple):
        items = [for_tvm_ffi(item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return tvm_ffi.from_dlpack(OnGpu(value)) if hasattr(value, "__dlpack__") else value


def _memory_in(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Argument | int]]:
    """The tensors in an argument, and the numbers that may be addresses."""
    from .memory import OnGpu

    if type(value) is dsl_runtime._Tensor:
        yield name, value.on_gpu.argument if hasattr(value, "on_gpu") else value.data_ptr
    elif type(value) is dsl_runtime._Pointer:
        yield name, int(value._pointer)
    elif hasattr(value, "__dlpack__"):
        yield name, OnGpu(value).argument
    elif isinstance(number := getattr(value, "value", value), int):
        yield name, number
    elif depth < 3 and not inspect.ismodule(value) and not isinstance(value, type):
        if isinstance(value, list | tuple):
            parts = {f"{name}{i}": item for i, item in enumerate(value)}
        else:
            parts = {f"{name}.{key}": item for key, item in getattr(value, "__dict__", {}).items()}
        for key, part in parts.items():
            yield from _memory_in(key, part, depth + 1)


def run_queue(runtime: Runtime | None, arguments: dict[str, Any]) -> None:
    if runtime is None or not (launches := runtime.take_launches()):
        return
    from .memory import admit

    session = current.get() or Session(ptx.Options(trace=False))
    if not session.complete:
        admit(session, (found for item in arguments.items() for found in _memory_in(*item)))
    for launch in launches:
        session.launch(launch, runtime.program.cubin, runtime.program.kernels[launch.entry].name)
