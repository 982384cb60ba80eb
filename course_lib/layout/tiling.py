"""Divides cut a layout into tiles, and products build a layout out of tiles."""

from __future__ import annotations

from course_lib.layout.complement import complement, fill_gaps
from course_lib.layout.composition import compose
from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, make_layout, unchecked_layout
from course_lib.layout.nested import is_tuple, product
from course_lib.layout.operands import (
    Tiler,
    by_mode,
    gives_coordinates,
    sees_through,
    tiler_to_layout,
)


def _divide(layout: Layout, tiler: Tiler) -> Layout:
    if tiler is None:
        return layout
    if isinstance(tiler, (tuple, list)):
        return make_layout(by_mode(_divide, layout, tiler))
    if type(tiler) is int and type(layout.shape) is int and layout.shape > tiler > 0:
        tiles, step = -(-layout.shape // tiler), layout.stride  # the usual case, which cannot fail
        return unchecked_layout((tiler, tiles), (step, tiler * step))
    tile = tiler_to_layout(tiler)
    try:
        if gives_coordinates(tile):
            starts = complement(tile, layout.shape)
        else:
            starts = fill_gaps(tile, product(layout.shape))
        both = unchecked_layout((tile.shape, starts.shape), (tile.stride, starts.stride))
        return compose(layout, both)
    except LayoutError as error:
        raise LayoutError(f"cannot divide {layout} into tiles of {tile}: {error}") from None


@sees_through
def logical_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`layout`, indexed by (place in a tile, which tile). The last tile may hang over the edge.

    It is `composition(layout, make_layout(tile, complement(tile, size(layout))))`.
    A tuple divides each mode by its own tile.

    >>> logical_divide(Layout(10, 1), 4)
    Layout((4, 3), (1, 4))
    >>> logical_divide(Layout((4, 6), (6, 1)), (2, 3))
    Layout(((2, 2), (3, 2)), ((6, 12), (1, 3)))
    """
    return _divide(layout, tiler)


@sees_through
def zipped_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`logical_divide`, regrouped: the whole tile is mode 0, and the grid of tiles is mode 1.

    >>> zipped_divide(Layout((4, 6), (6, 1)), (2, 3))
    Layout(((2, 3), (2, 2)), ((6, 1), (12, 3)))
    """
    if tiler is None:  # an undivided mode has tiles of one element
        return make_layout(Layout(1, 0), layout)
    if not is_tuple(tiler):
        return _divide(layout, tiler)
    modes = by_mode(zipped_divide, layout, [1 if tile is None else tile for tile in tiler])
    divided, untouched = modes[: len(tiler)], modes[len(tiler) :]
    tile = make_layout([mode[0] for mode in divided])
    return make_layout(tile, make_layout([mode[1] for mode in divided] + untouched))


@sees_through
def tiled_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`zipped_divide`, with the grid's modes unpacked: (tile, grid rows, grid columns, ...).

    >>> tiled_divide(Layout((4, 6)), (2, 3))
    Layout(((2, 3), 2, 2), ((1, 4), 2, 12))
    """
    tile, grid = zipped_divide(layout, tiler)
    return make_layout([tile, *grid])


@sees_through
def flat_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`zipped_divide`, with the modes of both the tile and the grid unpacked.

    >>> flat_divide(Layout((4, 6)), (2, 3))
    Layout((2, 3, 2, 2), (1, 4, 2, 12))
    """
    tile, grid = zipped_divide(layout, tiler)
    return make_layout([*tile, *grid])


@sees_through
def logical_product(tile: Layout, grid: Tiler) -> Layout:
    """One copy of `tile` for each point of `grid`, indexed by (place in a tile, which copy).

    It is `make_layout(tile, composition(complement(tile), grid))`.

    >>> logical_product(Layout((2, 2), (4, 1)), 6)
    Layout(((2, 2), (2, 3)), ((4, 1), (2, 8)))
    """
    if grid is None:
        return tile
    if is_tuple(grid):
        return make_layout(by_mode(logical_product, tile, grid))
    try:
        return make_layout(tile, compose(complement(tile), grid))
    except LayoutError as error:
        raise LayoutError(f"cannot repeat {tile} over {grid}: {error}") from None


def _product_by_mode(tile: Layout, grid: Tiler) -> list[tuple[Layout, Layout]]:
    """Each mode of the tile beside the same mode of its copies. A shape is a column-major grid."""
    inside, across = list(tile), list(Layout(grid) if is_tuple(grid) else tiler_to_layout(grid))
    inside += [Layout(1, 0)] * (len(across) - len(inside))
    across += [Layout(1, 0)] * (len(inside) - len(across))
    copies = logical_product(tile, make_layout(across))[1]
    return list(zip(inside, copies, strict=True))


@sees_through
def blocked_product(tile: Layout, grid: Tiler) -> Layout:
    """A matrix of tiles, in which each tile stays in one piece.

    >>> blocked_product(Layout((2, 2)), Layout((3, 4)))
    Layout(((2, 3), (2, 4)), ((1, 4), (2, 12)))
    """
    return make_layout(make_layout(a, b) for a, b in _product_by_mode(tile, grid))


@sees_through
def raked_product(tile: Layout, grid: Tiler) -> Layout:
    """A matrix of tiles that interleave, like cards dealt round a table.

    >>> raked_product(Layout((2, 2)), Layout((3, 4)))
    Layout(((3, 2), (4, 2)), ((4, 1), (12, 2)))
    """
    return make_layout(make_layout(b, a) for a, b in _product_by_mode(tile, grid))
