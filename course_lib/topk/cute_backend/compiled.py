"""Compiling a variant, once: for this process, and on disk for later ones."""

import functools
import hashlib
import inspect
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cutlass
import cutlass.cute as cute
import tvm_ffi
from platformdirs import user_cache_path

from course_lib.garbage_collection import no_collections

from . import lanes_kernel, maxima_kernel, select_kernel
from .variants import Lanes, Maxima, Select, Variant

LAUNCHES = {Select: select_kernel.launch, Maxima: maxima_kernel.launch, Lanes: lanes_kernel.launch}
SOURCES = Path(__file__).parents[1]  # all of course_lib.topk

_compiling = threading.Lock()  # the DSL's compiler keeps global state


def build(variant: Variant, arch: str, options: str = "") -> Any:
    """Compile for an architecture such as "sm_90a". This needs no GPU."""
    launch = LAUNCHES[type(variant)]
    *numbers, _stream, _config = inspect.signature(launch).parameters.values()
    examples = [parameter.annotation(0) for parameter in numbers]
    options = f"--enable-tvm-ffi --gpu-arch {arch} {options}"
    with no_collections():  # tracing makes so many objects that they would take a fifth of the time
        stream = cute.runtime.make_fake_stream()
        return cute.compile(launch, *examples, stream, variant, options=options)


def digest_of_sources(package: Path) -> str:
    """Of every Python file in and below a folder: a kernel may inline a function from any."""
    paths = sorted(package.rglob("*.py"))
    sources = [(path.relative_to(package).as_posix(), path.read_bytes()) for path in paths]
    return hashlib.sha256(repr(sources).encode()).hexdigest()


@functools.cache
def _fingerprint() -> tuple[str, ...]:
    """Changes whenever the same variant might compile to something else."""
    return digest_of_sources(SOURCES), cutlass.__version__, tvm_ffi.__version__


@functools.cache
def kernel(variant: Variant, arch: str) -> Callable[..., None]:
    """The variant's `launch`, to be called with plain integers and a stream."""
    name = "topk_" + hashlib.sha256(repr((variant, arch, _fingerprint())).encode()).hexdigest()[:24]
    path = user_cache_path("course-lib") / f"{name}.o"
    with _compiling:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                partial = Path(folder) / path.name  # no other process may see half a file
                build(variant, arch).export_to_c(str(partial), name)
                partial.replace(path)
        function: Callable[..., None] = cute.runtime.load_module(str(path), enable_tvm_ffi=True)[
            name
        ]
    return function
