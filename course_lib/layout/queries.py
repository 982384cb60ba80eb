"""Questions to ask of a shape, a layout or a tensor: how large, how deep, how far?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, Generic, TypeVar

from course_lib.layout.arith import ArithTuple, terms
from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, unchecked_layout
from course_lib.layout.nested import (
    Nested,
    as_index,
    is_tuple,
    leaves,
    product,
    shape_of,
    transform_leaf,
    wrap,
)
from course_lib.layout.operands import gives_coordinates, layout_of, on_axis, result_axes
from course_lib.layout.search import STEP_LIMIT, find_index, reaches_an_offset_twice
from course_lib.layout.swizzle import SwizzledLayout

Answer = TypeVar("Answer")


class Query(Generic[Answer]):
    """A question that can also be put to one mode: `size(x, mode=1)`, or `size[1](x)`."""

    def __init__(self, ask: Callable[[Any], Answer], path: tuple[int, ...] = ()) -> None:
        self._ask, self._path = ask, path
        update_wrapper(self, ask)

    def __call__(self, value: Any, mode: int | Sequence[int] = ()) -> Answer:
        for position in self._path + wrap(mode):
            value = _mode(value, position)
        return self._ask(value)

    def __getitem__(self, mode: int | Sequence[int]) -> Query[Answer]:
        return Query(self._ask, self._path + wrap(mode))


def _mode(value: Any, position: int) -> Any:
    if hasattr(value, "with_layout"):
        return value.with_layout(value.layout[position])
    return value[position] if isinstance(value, Layout | ArithTuple) else wrap(value)[position]


@Query
def get(value: Any) -> Any:
    """A mode of a tuple, layout or tensor: `get(x, mode=(1, 0))`.

    >>> get(Layout((4, (2, 3))), mode=(1, 0))
    Layout(2, 4)
    """
    return value


@Query
def shape(value: Any) -> Nested:
    """The shape of a layout or tensor. A shape stands for itself.

    >>> shape(Layout((4, (2, 3)))), shape(Layout((4, (2, 3))), mode=1)
    ((4, (2, 3)), (2, 3))
    """
    return shape_of(value)


@Query
def stride(value: Any) -> Nested:
    """The stride of a layout or tensor. A stride stands for itself.

    >>> stride(Layout((4, (2, 3)))), stride(Layout((4, (2, 3))), mode=1)
    ((1, (4, 8)), (4, 8))
    """
    if hasattr(value, "with_layout"):
        value = layout_of(value)
    if isinstance(value, SwizzledLayout):
        raise LayoutError(f"no stride describes {value}; the strides before its XOR are in .layout")
    return value.stride if isinstance(value, Layout) else value


@Query
def size(value: Any) -> int:
    """The number of coordinates.

    >>> size(Layout((4, (2, 3)))), size(Layout((4, (2, 3))), mode=1)
    (24, 6)
    """
    return as_index(product(shape_of(value)), "a shape")


@Query
def rank(value: Any) -> int:
    """The number of top-level modes."""
    return len(wrap(shape_of(value)))


@Query
def depth(value: Any) -> int:
    """How many levels of brackets the shape has."""
    nested = shape_of(value)
    return 1 + max(map(depth, nested), default=0) if is_tuple(nested) else 0


@Query
def cosize(value: Any) -> int:
    """How much storage a layout spans, from its lowest offset to its highest.

    A swizzled layout may start above offset 0; it is then measured from 0.

    >>> cosize(Layout((4, 2), (1, 10))), cosize(Layout(4, -2))
    (14, 7)
    """
    return product(coshape(value))


@Query
def coshape(value: Any) -> Nested:
    """The `cosize`; or, for a layout that gives coordinates, that of each axis.

    >>> coshape(Layout((4, 2), (1, 10)))
    14
    """
    layout = layout_of(value)
    if isinstance(layout, Layout) and gives_coordinates(layout):
        axes = result_axes(layout)
        return transform_leaf(lambda axis: coshape(on_axis(layout, terms(axis)[0][1])), axes)
    reach = offset_range(layout)
    return reach.stop - min(reach.start, 0)


def _offset_layout(value: Any) -> Any:
    layout = layout_of(value)
    if isinstance(layout, Layout) and gives_coordinates(layout):
        raise LayoutError(f"{layout} gives coordinates, not offsets")
    return layout


def offset_range(value: Any) -> range:
    """The shortest range that holds every offset of a layout.

    >>> offset_range(Layout((4, 2), (-1, 10)))
    range(-3, 11)
    """
    layout = _offset_layout(value)
    if size(layout) == 0:
        return range(0)
    if isinstance(layout, SwizzledLayout):
        return _swizzled_range(layout)
    ends = [(extent - 1) * step for extent, step in layout.flat_modes]
    return range(sum(end for end in ends if end < 0), sum(end for end in ends if end > 0) + 1)


def _swizzled_range(swizzled: SwizzledLayout) -> range:
    """A swizzle keeps offsets in their blocks, so only the first and last block matter."""
    swizzle, inside, start = swizzled.swizzle, swizzled.layout, swizzled.offset
    if min(size(inside), swizzle.block) > STEP_LIMIT:
        raise LayoutError(f"{swizzled} shuffles over {STEP_LIMIT:,} offsets: too many to search")
    if size(inside) <= swizzle.block:
        reached = offsets(swizzled)
        return range(min(reached), max(reached) + 1)

    def first_reached(candidates: range) -> int:
        return next(x for x in candidates if find_index(inside, swizzle(x) - start) is not None)

    before = offset_range(inside)
    low = (start + before[0]) & -swizzle.block
    high = (start + before[-1]) | (swizzle.block - 1)
    candidates = range(low, high + 1)
    return range(first_reached(candidates), first_reached(candidates[::-1]) + 1)


def offsets(value: Any) -> list[Any]:
    """What a layout gives at index 0, 1, 2 and so on: the whole function, written out.

    >>> offsets(Layout((2, 3), (3, 1)))
    [0, 3, 1, 4, 2, 5]
    """
    layout = layout_of(value)
    if isinstance(layout, SwizzledLayout):
        return [layout.swizzle(layout.offset + offset) for offset in offsets(layout.layout)]
    reached = [0] if size(layout) else []
    for extent, step in layout.flat_modes if reached else ():
        reached = [offset + i * step for i in range(extent) for offset in reached]
    return reached


def is_injective(value: Any) -> bool:
    """Whether every coordinate has an offset of its own.

    >>> is_injective(Layout((2, 2), (2, 3))), is_injective(Layout((2, 2), (1, 1)))
    (True, False)
    """
    layout = _offset_layout(value)
    return not reaches_an_offset_twice(getattr(layout, "layout", layout))


def flatten(value: Any) -> Any:
    """A tuple, layout or tensor without its nesting.

    >>> flatten((2, (3, 4))), flatten(Layout((2, (3, 4))))
    ((2, 3, 4), Layout((2, 3, 4), (1, 2, 6)))
    """
    if hasattr(value, "with_layout"):
        return value.with_layout(flatten(value.layout))
    if not isinstance(value, Layout):
        return tuple(leaves(value))
    if not is_tuple(value.shape):
        return value
    return unchecked_layout(flatten(value.shape), flatten(value.stride))
