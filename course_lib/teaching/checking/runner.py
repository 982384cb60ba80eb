"""How an exercise runs. `Runner` runs plain Python; the kernel languages subclass it."""

from __future__ import annotations

import contextlib
import copy
import itertools
import linecache
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from course_lib.teaching.errors import CourseError

_serial = itertools.count()


def import_file(path: Path) -> ModuleType:
    """Import a file afresh. No bytecode is cached, so two saves in a second are not confused."""
    module = ModuleType(f"exercise_{next(_serial)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    linecache.checkcache(str(path))
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), module.__dict__)
    return module


class Failed(Exception):
    """Raised by a runner, a law or an `observe` function to fail a check with this message.

    Two failures are the same mistake when their `kind` is equal, so leave line numbers out of it.
    `line` is a line of the learner's file. `picture` takes no arguments and returns a matplotlib
    figure; it is called only in a notebook, for the smallest failing input. `excerpts` are shown
    in place of the expected value and the learner's, where those are long.
    """

    def __init__(
        self,
        message: str,
        *,
        kind: str = "",
        line: int | None = None,
        picture: Callable[[], Any] | None = None,
        excerpts: tuple[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.line, self.picture = kind or message, line, picture
        self.excerpts = excerpts


class Runner:
    """Runs plain Python. The class attributes are read anywhere; methods run in the worker.

    Their `exercise` is the `Exercise` that holds this runner.
    """

    language = "Python"
    needs: tuple[str, ...] = ()
    """Modules without which the check is skipped."""
    seconds: float = 8
    """The limit on the whole check's CPU time, the worker's start included; and on its sleep."""
    megabytes: int = 1024
    """The limit on the resident memory of the worker and its children."""
    witnesses: int = 12
    """On how many more cases the learner's code must agree with a mistake to be told of it."""

    @property
    def time_limit(self) -> float:
        """`seconds`, times the COURSE_PATIENCE that a slow machine may set."""
        patience = os.environ.get("COURSE_PATIENCE") or "1"
        with contextlib.suppress(ValueError):
            if 0 < float(patience) <= 1000:
                return self.seconds * float(patience)
        raise CourseError(f"COURSE_PATIENCE must be a number from 0 to 1000, not {patience!r}.")

    def prepare(self) -> None:
        """Called before anything of the exercise is imported; maybe again for a later file."""

    def load(self, path: Path) -> ModuleType:
        """Import the learner's file, or a mistake's, afresh."""
        return import_file(path)

    def resolve(self, name: str) -> Any:
        """The finished object called "module:name"."""
        return pkgutil.resolve_name(name)

    def observe(self, exercise: Any, function: Any, case: tuple[Any, ...]) -> Any:
        """Run `function` (the learner's, the finished one or a mistake) on one case."""
        case = copy.deepcopy(case)
        return exercise.observe(function, *case) if exercise.observe else function(*case)

    def finish(self, exercise: Any, module: ModuleType, path: Path) -> None:
        """Called once every case has passed: a last chance to raise `Failed`, say by compiling."""

    def how(self) -> str:
        """How the check ran, for the result's last line."""
        return "ran as plain Python"

    def spent(self) -> bool:
        """Whether this process must not judge another file, as after a fault on the GPU."""
        return False


class TorchRunner(Runner):
    """Plain Python that imports torch, which alone takes seconds and most of a gigabyte."""

    needs = ("torch",)
    seconds = 30
    megabytes = 6144

    def how(self) -> str:
        return "ran as plain Python, with torch"


def equal(expected: Any, actual: Any) -> bool:
    """Equality that looks inside sequences, dicts and arrays, and lets NaN equal NaN.

    >>> equal([1.0, float("nan")], [1.0, float("nan")]), equal((1, 2), [1, 2])
    (True, False)
    """
    if hasattr(expected, "tolist") and hasattr(expected, "shape") and expected.shape != ():
        alike = all(getattr(actual, a, None) == getattr(expected, a) for a in ("shape", "dtype"))
        return alike and equal(expected.tolist(), actual.tolist())
    if isinstance(expected, list | tuple):
        sequence = list if isinstance(expected, list) else tuple
        alike = isinstance(actual, sequence) and len(actual) == len(expected)
        return alike and all(map(equal, expected, actual))
    if isinstance(expected, dict):
        alike = isinstance(actual, dict) and actual.keys() == expected.keys()
        return alike and all(equal(value, actual[key]) for key, value in expected.items())
    if getattr(actual, "ndim", 0) and not hasattr(expected, "ndim"):
        return False
    return bool(expected == actual or (expected != expected and actual != actual))
