"""What is done to a traced program, and to the compiler's options, on the way to machine code."""

from __future__ import annotations

import functools
import hashlib
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cutlass
from cutlass._mlir import ir

from . import cache, shared_arrays
from .cuda_runtime import Runtime

# Options with which the compiler writes or reads files that a cache would not know about.
USES_FILES = re.compile(rb"dump-|link[-_]libraries")


def cache_key(module: Any, pipeline: str) -> str | None:
    """A hash of all that decides what `module` compiles to, or None if we cannot know that."""
    given = bytecode(module) + pipeline.encode()
    return None if USES_FILES.search(given) else hashlib.sha256(given + _versions()).hexdigest()


@functools.cache
def _versions() -> bytes:
    """The compiler's; and the source of the modules whose findings a cached program holds."""
    sources = [Path(name).read_bytes() for name in (cache.__file__, shared_arrays.__file__)]
    return repr([cutlass.__version__, str(cutlass.CUDA_VERSION), sources]).encode()


def kernels_in(module: Any) -> dict[str, shared_arrays.Kernel]:
    options = {"print_generic_op_form": True, "enable_debug_info": True, "use_local_scope": True}
    return shared_arrays.kernels_of(module.operation.get_asm(**options))


def keep(kind: str, pipeline: str, folder: str) -> tuple[str, Callable[[], bytes]]:
    """The pipeline with an order to write out the PTX or the cubin, and a way to read that."""
    option = f"dump-{kind}-path"
    if option not in pipeline:
        pipeline = pipeline.replace("cubin-format=", f"{option}='{folder}/kept' cubin-format=", 1)
    stem = re.findall(rf"{option}='([^']*)'", pipeline)[0]
    arch = re.findall(r"cubin-chip='?(\w+)", pipeline)[0]
    path = Path(f"{stem}.{arch}.{kind}")
    return pipeline, lambda: path.read_bytes() if path.exists() else b""  # No kernel, no file.


def bytecode(module: Any) -> bytes:
    module.operation.write_bytecode(stream := io.BytesIO())
    return stream.getvalue()


def link(module: Any, runtime: Runtime) -> None:
    """Give each function of CUDA's that the launcher declares a body, which calls `runtime`."""
    bodies = []
    for op in list(module.body):
        name = op.attributes["sym_name"].value if op.operation.name == "llvm.func" else ""
        if name.startswith("_cu") or name.endswith("_library_once") or name == "printf":
            bodies.append(runtime.definition(name, str(op.attributes["function_type"].value)))
            op.erase()
    parsed = ir.Module.parse("\n".join(bodies))  # It needs a name, to outlive the loop.
    for op in list(parsed.body):
        module.body.append(op)
