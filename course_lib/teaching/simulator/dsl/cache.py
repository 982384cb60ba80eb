"""Compiled programs, kept in memory and on disk.

The key is a hash of all that the compiler is given: the traced program, its options and the
compiler's version. Tracing is never skipped, so a change to any function or global is seen.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import tempfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from .shared_arrays import Kernel

MOST_IN_MEMORY, MOST_ON_DISK = 64, 400
WORTH_A_FILE = 0.1  # Seconds of compiling.


@dataclass(frozen=True)
class Program:
    """A launcher and its kernels, compiled."""

    host_code: bytes  # As MLIR bytecode.
    ptx: str
    cubin: bytes
    kernels: dict[str, Kernel]  # By their names in the PTX.


_recent: OrderedDict[str, Program] = OrderedDict()


def folder() -> Path:
    return user_cache_path("course-lib") / "simulator"


def load(key: str) -> Program | None:
    program = _recent.get(key) or _load(folder() / key)
    if program:
        _remember(key, program)
    return program


def store(key: str, program: Program, seconds: float) -> None:
    """Keep a program that took so long to compile."""
    _remember(key, program)
    if seconds > WORTH_A_FILE:
        with contextlib.suppress(OSError):  # A full or read-only disk costs only time.
            _store(folder() / key, program)


def _remember(key: str, program: Program) -> None:
    _recent[key] = program
    _recent.move_to_end(key)
    if len(_recent) > MOST_IN_MEMORY:
        _recent.popitem(last=False)


def _load(path: Path) -> Program | None:
    try:
        program: Program = pickle.loads(path.read_bytes())
        os.utime(path)
    except Exception:  # Missing or damaged: unpickling half a file can raise anything.
        return None
    return program


def _store(path: Path, program: Program) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        pickle.dump(program, partial)
    os.replace(partial.name, path)  # No other process may see half a file.
    for stale in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-MOST_ON_DISK]:
        stale.unlink()
