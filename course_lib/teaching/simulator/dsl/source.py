"""While the DSL traces: which line of the author's is running, and what that line names."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Iterator
from types import FrameType

KERNEL_START, LAUNCHER_START = "kernel_wrapper", "build_ir_module"  # Functions of the DSL's.
NOT_THE_AUTHOR = ("cutlass", "contextlib", "typing_extensions", "warnings", __package__)
LIBRARIES = ("course_lib", "course_lib.topk", "course_lib.topk.cute_helpers")


def library_below(module: str) -> str:
    """The part of the course that is a mere library to a launcher in `module`.

    A fault in there is blamed on the line that called into it.

    >>> library_below("__main__"), library_below("course_lib.examples.cute_scans")
    ('course_lib', 'course_lib.topk')
    """
    return next((library for library in LIBRARIES if not _within(library, module)), LIBRARIES[-1])


def _within(package: str, module: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def in_a_kernel() -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_name != KERNEL_START:
        frame = frame.f_back
    return frame is not None


def frames() -> Iterator[FrameType]:
    """The calls that led here within one kernel or launcher, innermost first, less the DSL's."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_name not in (KERNEL_START, LAUNCHER_START):
        if not frame.f_globals.get("__name__", "").startswith(NOT_THE_AUTHOR):
            yield frame
        frame = frame.f_back


def caller_of(library: str) -> FrameType | None:
    """If the innermost call is inside `library`, the call that entered it."""
    for depth, frame in enumerate(frames()):
        if not _within(library, frame.f_globals.get("__name__", "")):
            return frame if depth else None
    return None


def assigned_name(earlier: list[tuple[FrameType, int]]) -> str:
    """The variable that is being assigned to, here or by a caller.

    `earlier` remembers the answers, so that `a, b = new(), new()` gives one and then the other.
    """
    for frame in frames():
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        if found := re.match(r"\s*(\w[\w.]*(?:, *\w[\w.]*)*)\s*(:[^=]+)?=(?!=)", line):
            names = [name.strip().rpartition(".")[2] for name in found[1].split(",")]
            earlier.append(place := (frame, frame.f_lineno))
            return names[(earlier.count(place) - 1) % len(names)]
    return "shared"
