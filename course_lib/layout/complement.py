"""The complement: where to put copies of a layout so that they fill its gaps."""

from __future__ import annotations

from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, from_modes, make_layout
from course_lib.layout.nested import Shape, as_index, is_tuple, product, shape_of
from course_lib.layout.operands import along, by_axis, gives_coordinates, unswizzled
from course_lib.layout.queries import get, rank


@unswizzled
def complement(
    layout: Layout, extent: Shape | None = None, *, extend: Shape | None = None
) -> Layout:
    """The layout that repeats `layout` until the two together cover `range(extent)`.

    It is increasing, and no two copies share an offset. A gap too small for a whole copy stays
    empty, and the last copy may hang over the end. Modes of stride 0 are ignored. With no extent
    (`extend` is pycute's name for it), a last mode of size 1 says where more copies would go.

    >>> complement(Layout(4, 2), 24)
    Layout((2, 3), (1, 8))
    """
    extent = extend if extent is None else extent
    if gives_coordinates(layout):
        return _complement_of_coordinates(layout, extent)
    if extent is not None and type(extent) is not int:
        extent = as_index(product(shape_of(extent)), "an extent")
    return fill_gaps(layout, extent)


def fill_gaps(layout: Layout, extent: int | None) -> Layout:
    """`complement`, for a plain layout of offsets."""
    if extent is not None and extent < 0:
        raise LayoutError(f"cannot complement {layout} in the negative extent {extent}")
    by_stride, below_zero = [], 0
    for count, step in layout.flat_modes:
        if count == 0:
            raise LayoutError(f"{layout} is empty, so its copies cover nothing")
        if count > 1 and step != 0:
            by_stride.append((abs(step), count))
            if step < 0:  # the mirror image has the same gaps, but starts lower
                below_zero -= (count - 1) * step
    by_stride.sort()

    copies, covered = [], 1
    for step, count in by_stride:
        if step < covered:
            raise LayoutError(
                f"{layout} has no complement: its modes overlap or interleave, since a stride of "
                f"{step} lands inside the {covered} offsets that the smaller strides span"
            )
        if step >= 2 * covered:
            copies.append((step // covered, covered))
        covered = step * count
    if extent is None:
        copies.append((1, covered))
    elif (repeats := -(-(extent + below_zero) // covered)) != 1:
        copies.append((repeats, covered))
    return from_modes(copies)


def _complement_of_coordinates(layout: Layout, extent: Shape | None) -> Layout:
    """Each axis has gaps of its own. Axes that `layout` never moves along are taken whole."""
    if extent is not None:
        if not is_tuple(extent := shape_of(extent)):
            raise LayoutError(f"{layout} gives coordinates, so it needs a shape, not {extent}")
        still = [along((axis,), Layout(1, 0)) for axis in range(rank(extent))]
        layout = make_layout(layout, *still)

    def one_axis(part: Layout, axis: tuple[int, ...]) -> Layout:
        try:
            room = None if extent is None else product(get(extent, axis))
        except IndexError:
            raise LayoutError(f"the extent {extent} has no axis {axis}") from None
        return along(axis, fill_gaps(part, room))

    return by_axis(one_axis, layout)
