"""Inverses: from an offset back to the index that reaches it."""

from __future__ import annotations

from course_lib.layout.coalesce import merge_modes
from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, Mode, from_modes
from course_lib.layout.nested import product
from course_lib.layout.operands import by_axis, gives_coordinates, unswizzled
from course_lib.layout.search import POINT_LIMIT, find_index, fit_layout, reaches_an_offset_twice


def _by_stride(layout: Layout) -> list[tuple[int, int, int]]:
    """(stride, size, step of the 1-D index) for the modes that move, shortest stride first."""
    modes, place = [], 1
    for extent, step in merge_modes(layout.flat_modes):
        if extent == 0:
            raise LayoutError(f"{layout} is empty, so it has no inverse")
        if step != 0:
            modes.append((step, extent, place))
        place *= extent
    return sorted(modes, key=lambda mode: abs(mode[0]))


@unswizzled
def right_inverse(layout: Layout) -> Layout:
    """The layout R with `layout(R(i)) == i`: the index at which to find offset 0, 1, 2, ...

    For an injective layout, R goes on for as long as that run of offsets does.

    >>> right_inverse(Layout((4, 8), (8, 1))), right_inverse(Layout((4, 8), (1, 5)))
    (Layout((8, 4), (4, 1)), Layout(4, 1))
    """
    if gives_coordinates(layout):
        return by_axis(lambda part, _: right_inverse(part), layout)
    modes = _by_stride(layout)
    chain, reached = [], 1
    for step, extent, place in modes:
        if step == reached:
            chain.append((extent, place))
            reached *= extent
    # Only a step back from a longer stride can carry an injective layout's run any further.
    if (
        any(step < 0 for step, _, _ in modes)
        and find_index(layout, reached) is not None
        and not reaches_an_offset_twice(layout)
    ):
        return _invert_point_by_point(layout)
    return from_modes(merge_modes(chain))


def _invert_point_by_point(layout: Layout) -> Layout:
    indices: list[int] = []
    while (index := find_index(layout, len(indices))) is not None:
        indices.append(index)
        if len(indices) > POINT_LIMIT:
            raise LayoutError(
                f"{layout} needs its negative strides to reach 0, 1, 2, ...; "
                f"such a run is inverted only up to {POINT_LIMIT} offsets"
            )
    if (inverse := fit_layout(indices)) is None:
        raise LayoutError(
            f"{layout} has no right inverse: it reaches the offsets 0 to {len(indices) - 1}, "
            f"but at indices that no layout gives (they start {indices[:8]})"
        )
    return inverse


@unswizzled
def left_inverse(layout: Layout) -> Layout:
    """The layout R with `R(layout(i)) == i`: it recovers the index from the offset.

    As in CuTe, each stride must divide the next longer one. A mode of stride 0 leaves no trace
    in the offset, so R gives the first of the indices that share it.

    >>> left_inverse(Layout((4, 8), (1, 5)))
    Layout((5, 8), (1, 4))
    """
    if gives_coordinates(layout):
        return by_axis(lambda part, _: left_inverse(part), layout)
    digits: list[Mode] = []
    unit, used, worth = 1, 1, 0  # the latest stride, its size, and its step of the index
    for step, extent, place in _by_stride(layout):
        if worth < 0:
            raise LayoutError(f"cannot invert {layout}: only its longest stride may be negative")
        if abs(step) % unit:
            raise LayoutError(f"cannot invert {layout}: stride {unit} does not divide {step}")
        if abs(step) < unit * used:
            raise LayoutError(f"{layout} has no left inverse: it reaches an offset twice")
        digits.append((abs(step) // unit, worth))
        unit, used, worth = abs(step), extent, place if step > 0 else -place
    return from_modes(merge_modes([*digits, (used, worth)]))


@unswizzled
def nullspace(layout: Layout) -> Layout:
    """The indices that move only along modes of stride 0, so that `layout(R(i)) == 0`.

    >>> nullspace(Layout((2, 4, 6), (1, 2, 0)))
    Layout(6, 8)
    """
    modes, place = [], 1
    for extent, step in layout.flat_modes:
        if step == 0:
            modes.append((extent, place))
        place *= extent
    return from_modes(modes if product(layout.shape) else [(0, 0)])
