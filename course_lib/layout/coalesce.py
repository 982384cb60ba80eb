"""Coalescing: the same function, written with the fewest modes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from course_lib.layout.layout import Layout, Mode, from_modes, make_layout
from course_lib.layout.operands import by_mode, sees_through


def merge_modes(modes: Iterable[Mode]) -> list[Mode]:
    """Drop modes of size 1, and join each mode that carries on where the one before it ends."""
    merged: list[Mode] = []
    end = None
    for extent, step in modes:
        if extent == 1:
            continue
        if extent == 0:
            return [(0, 0)]
        if step == end:
            merged[-1] = (merged[-1][0] * extent, merged[-1][1])
        else:
            merged.append((extent, step))
        end = extent * step
    return merged


def merge_modes_keeping_last(modes: tuple[Mode, ...]) -> list[Mode]:
    """`merge_modes`, but right past the size too, where a last mode of size 1 comes into play."""
    merged = merge_modes(modes)
    if not modes:
        return [(1, 0)]
    if modes[-1][0] == 1 and not (merged and merged[-1][0] * merged[-1][1] == modes[-1][1]):
        merged.append(modes[-1])
    return merged


@sees_through
def coalesce(layout: Layout, profile: Any = 1) -> Layout:
    """The same function on `range(size(layout))`, in the fewest modes.

    A tuple `profile` keeps the top-level modes apart, and coalesces each on its own.

    >>> coalesce(Layout((2, (1, 6)), (1, (6, 2))))
    Layout(12, 1)
    >>> coalesce(Layout((2, (1, 6)), (1, (6, 2))), (1, 1))
    Layout((2, 6), (1, 2))
    """
    if isinstance(profile, (tuple, list)):
        return make_layout(by_mode(coalesce, layout, profile))
    return layout if profile is None else from_modes(merge_modes(layout.flat_modes))


@sees_through
def coalesce_z(layout: Layout, profile: Any = 1) -> Layout:
    """Like `coalesce`, but the same function on all the integers, past the size too.

    >>> coalesce_z(Layout((2, 3, 1), (1, 2, 100)))
    Layout((6, 1), (1, 100))
    """
    if isinstance(profile, (tuple, list)):
        return make_layout(by_mode(coalesce_z, layout, profile))
    return layout if profile is None else from_modes(merge_modes_keeping_last(layout.flat_modes))
