"""Compiling a CuTe launcher once: for this process, and on disk for later ones.

A *launcher* here is a `@cute.jit` function whose last two parameters are a stream and a constant
`config`, with a `repr` that tells it from every other.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import platform
import tempfile
import threading
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import cutlass
import cutlass.cute as cute
import tvm_ffi
from platformdirs import user_cache_path

from course_lib.garbage_collection import no_collections

SOURCES = Path(__file__).parent  # a kernel may inline a function from anywhere in this package
CPU_INFO = Path("/proc/cpuinfo")
CHECKSUM_BYTES = hashlib.sha256().digest_size

Examples = Callable[[], Sequence[Any]]

_compiling = threading.Lock()  # the DSL's compiler keeps global state
_loaded: dict[Hashable, Callable[..., None]] = {}


def build(
    launch: Any, config: Hashable, arch: str, options: str = "", examples: Examples | None = None
) -> Any:
    """Compile for an architecture such as "sm_90a". This needs no GPU.

    `examples()` gives the arguments before the stream. By default they are numbers, of the types
    with which they are annotated.
    """
    *numbers, _stream, _config = inspect.signature(launch, eval_str=True).parameters.values()
    arguments = examples() if examples else [number.annotation(0) for number in numbers]
    options = f"--enable-tvm-ffi --gpu-arch {arch} {options}"
    with no_collections():  # tracing makes so many objects that they would take a fifth of the time
        stream = cute.runtime.make_fake_stream()
        return cute.compile(launch, *arguments, stream, config, options=options)


@functools.cache
def digest_of_sources(package: Path) -> str:
    """Of every Python file in and below a folder."""
    paths = sorted(package.rglob("*.py"))
    sources = [(path.relative_to(package).as_posix(), path.read_bytes()) for path in paths]
    return hashlib.sha256(repr(sources).encode()).hexdigest()


def this_cpu() -> tuple[str, ...]:
    """The code that launches a kernel is compiled too, with every instruction that this CPU has."""
    with CPU_INFO.open() as lines:
        features = next((line for line in lines if line.startswith(("flags", "Features"))), None)
    return platform.machine(), features or platform.node()


def name_of(launch: Any, config: Hashable, arch: str) -> str:
    """Changes whenever the compiled code might, so machines can share a home folder."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("CUTE_DSL_"))
    compiler = (cutlass.__version__, cutlass.CUDA_VERSION, tvm_ffi.__version__, settings)
    source = (launch.__module__, launch.__qualname__, digest_of_sources(SOURCES))
    everything = repr((source, config, arch, compiler, this_cpu()))
    return "kernel_" + hashlib.sha256(everything.encode()).hexdigest()[:24]


def read(path: Path) -> bytes | None:
    """The object code in a cache file, unless that is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def write(path: Path, code: bytes) -> None:
    """Store object code if the folder allows. If not, the next process compiles it again."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            partial = Path(folder) / path.name  # no other process may see half a file
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(path)


def kernel(
    launch: Any, config: Hashable, arch: str, examples: Examples | None = None
) -> Callable[..., None]:
    """`launch`, compiled for `config`. Call it with the other arguments, the stream as a number."""
    key = (launch, type(config), config, arch)
    if key not in _loaded:
        with _compiling, tempfile.TemporaryDirectory() as folder:
            name = name_of(launch, config, arch)
            cached, file = user_cache_path("course-lib") / name, Path(folder) / f"{name}.o"
            if code := read(cached):
                file.write_bytes(code)
            else:
                build(launch, config, arch, examples=examples).export_to_c(str(file), name)
                write(cached, file.read_bytes())
            _loaded.setdefault(key, cute.runtime.load_module(str(file), enable_tvm_ffi=True)[name])
    return _loaded[key]
