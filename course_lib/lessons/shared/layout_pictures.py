"""What a failed check shows in the lessons on layouts: the expected answer beside the learner's."""

from typing import Any

from course_lib.layout import Layout, Swizzle, composition, make_layout
from course_lib.layout.layout import from_modes
from course_lib.teaching.drawing.dispatch import draw, under
from course_lib.teaching.drawing.grid import picture_of
from course_lib.teaching.drawing.layouts import layout_grid


def layouts_compared(expected: Any, actual: Any, *_case: Any) -> Any:
    """Two layouts, with the cells at which the second differs outlined."""
    right, yours = layout_grid(expected), layout_grid(actual)
    yours.outlined = {c for c, label in yours.labels.items() if right.labels.get(c) != label}
    return picture_of([under("expected", right), under("yours", yours)])


def offsets_compared(expected: Layout, actual: Layout, *_case: Any) -> Any:
    """Two layouts, each as one row in the order of its indices."""
    return layouts_compared(make_layout([expected]), make_layout([actual]))


def modes_compared(expected: Any, actual: Any, *_case: Any) -> Any:
    """Two lists of (size, stride) modes, as layouts."""
    return offsets_compared(from_modes(expected), from_modes(actual))


def owners_compared(expected: Any, actual: Any, _run: int, threads: int, values: int) -> Any:
    """Which thread takes which element."""
    return draw({"expected": expected, "yours": actual}, threads * values, view="threads")


# A budget has no one expected answer, and showing the course's would give it away.


def your_sectors(_expected: Any, actual: Any, *_case: Any) -> Any:
    """The first request of the learner's thread-value layout."""
    return draw({"your first request": actual}, view="sectors")


def your_banks(_expected: Any, actual: Any, *_case: Any) -> Any:
    """The first column of the learner's tile."""
    return draw({"your first column": actual}, view="banks")


def your_swizzle(_expected: Any, actual: Swizzle, columns: int, element_bytes: int) -> Any:
    """The first read of 16-byte vectors down a tile, under the learner's swizzle."""
    tile = {"your first request": composition(actual, Layout((32, columns), (columns, 1)))}
    return draw(tile, view="banks", element_bytes=element_bytes, vector=16 // element_bytes)
