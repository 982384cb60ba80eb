"""What the lessons call: `setup` once, then `check`, `hint`, `solution`, `draw` and the rest.

Each name is imported on first use, so checking a plain Python exercise loads neither torch nor
matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from course_lib.teaching.drawing import draw
    from course_lib.teaching.machine import has_gpu
    from course_lib.teaching.notebook.calls import (
        check,
        hint,
        progress,
        setup,
        show_source,
        solution,
        yours,
    )
    from course_lib.teaching.notebook.timing import timings

__all__ = [
    "check",
    "draw",
    "has_gpu",
    "hint",
    "progress",
    "setup",
    "show_source",
    "solution",
    "timings",
    "yours",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"draw": "drawing", "has_gpu": "machine", "timings": "notebook.timing"}
    return getattr(import_module(f"{__name__}.{homes.get(name, 'notebook.calls')}"), name)
