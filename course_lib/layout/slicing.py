"""Slicing: fix some parts of a coordinate, and keep the other modes."""

from __future__ import annotations

from typing import Any

from course_lib.layout.layout import Layout, unchecked_layout
from course_lib.layout.nested import Coord, is_tuple, keeps_mode, leaves, pair_modes
from course_lib.layout.swizzle import SwizzledLayout


def is_slice(coord: Coord) -> bool:
    """Whether any part of the coordinate is `None` or `:`.

    >>> is_slice((None, 2)), is_slice((1, 2))
    (True, False)
    """
    return any(map(keeps_mode, leaves(coord)))


def slice_(coord: Coord, value: Any) -> Any:
    """The modes of a tuple, layout or tensor at which `coord` holds `None` or `:`.

    >>> slice_((None, (1, None)), (4, (2, 3)))
    (4, 3)
    """
    if isinstance(value, Layout):
        return unchecked_layout(slice_(coord, value.shape), slice_(coord, value.stride))
    if isinstance(value, SwizzledLayout):
        start = value.offset + value.layout(coord)
        return SwizzledLayout(value.swizzle, slice_(coord, value.layout), start)
    if hasattr(value, "with_layout"):
        return value[coord]  # a tensor must move its accessor too
    if is_tuple(coord):
        return tuple(kept for pair in pair_modes(coord, value) for kept in slice_(*pair))
    return (value,) if keeps_mode(coord) else ()


def slice_and_offset(coord: Coord, layout: Any) -> tuple[Any, Any]:
    """The kept modes, and the offset at which they start.

    `offset + kept(rest)` is what `layout` gives with `rest` filled into the gaps of `coord`.
    A swizzled layout or a tensor keeps its start inside, so its offset is 0.

    >>> slice_and_offset((2, None), Layout((4, 8), (8, 1)))
    (Layout((8,), (1,)), 16)
    """
    start = layout(coord) if isinstance(layout, Layout) else 0
    return slice_(coord, layout), start
