"""What the algebra accepts: layouts, things that hold one, and tilers.

Anything with a `.layout` and a `.with_layout(new)` *holds* a layout, as tensors and swizzled
layouts do. An operation works on the layout inside and hands it back in the same holder, so this
package never needs to know what a tensor is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, SupportsIndex, TypeAlias

from course_lib.layout.arith import ScaledBasis, as_tuple, make_basis_like, terms
from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, make_layout, unchecked_layout
from course_lib.layout.nested import is_tuple, leaves, transform_leaf
from course_lib.layout.swizzle import SwizzledLayout

Tiler: TypeAlias = Layout | int | Sequence["Tiler"] | None
"""A layout; a size n, short for `n:1`; or a tuple of tilers, one a mode, where `None` skips one."""

P = ParamSpec("P")


def layout_of(value: Any) -> Any:
    """The layout, plain or swizzled, of a tensor. A layout stands for itself."""
    if isinstance(value, Layout | SwizzledLayout):
        return value
    return value.layout if hasattr(value, "with_layout") else tiler_to_layout(value)


def tiler_to_layout(tiler: Tiler) -> Layout:
    """The one layout that picks the same elements as a tiler.

    >>> print(tiler_to_layout((Layout(4, 2), 5)))
    (4, 5):(2@0, 1@1)
    """
    if isinstance(tiler, Layout):
        return tiler
    if type(tiler) is int and tiler >= 0:
        return unchecked_layout(tiler, 1)
    if is_tuple(tiler):
        leaves(tiler)  # refuses what is nested too deep
        return make_layout(along((axis,), tiler_to_layout(t)) for axis, t in enumerate(tiler))
    if isinstance(tiler, SupportsIndex):
        return Layout(tiler)
    raise LayoutError(f"expected a plain layout, a size or a tuple of those, got {tiler!r}")


def along(axis: tuple[int, ...], layout: Layout) -> Layout:
    """`layout`, with its results placed on one axis of a coordinate."""
    stride = transform_leaf(lambda step: ScaledBasis(step, axis), layout.stride)
    return unchecked_layout(layout.shape, stride)


def sees_through(
    operation: Callable[Concatenate[Layout, P], Layout],
) -> Callable[Concatenate[Any, P], Any]:
    """Let an operation on layouts take a tensor, a swizzled layout or a shape as well."""

    @wraps(operation)
    def general(layout: Any, *args: P.args, **kwargs: P.kwargs) -> Any:
        if isinstance(layout, Layout):
            return operation(layout, *args, **kwargs)
        if hasattr(layout, "with_layout"):
            return layout.with_layout(general(layout.layout, *args, **kwargs))
        return operation(tiler_to_layout(layout), *args, **kwargs)

    return general


def unswizzled(
    operation: Callable[Concatenate[Layout, P], Layout],
) -> Callable[Concatenate[Any, P], Any]:
    """Like `sees_through`, for an operation whose law a swizzle would break."""
    through = sees_through(operation)

    @wraps(operation)
    def general(layout: Any, *args: P.args, **kwargs: P.kwargs) -> Any:
        if not isinstance(layout, Layout) and isinstance(layout_of(layout), SwizzledLayout):
            raise LayoutError(
                f"{operation.__name__} needs a layout with no swizzle, got {layout_of(layout)}"
            )
        return through(layout, *args, **kwargs)

    return general


def by_mode(operation: Callable[..., Layout], layout: Layout, tiler: Any) -> list[Layout]:
    """The modes of `layout`, each put through `operation` with its own entry of `tiler`."""
    leaves(tiler)  # refuses what is nested too deep
    modes = list(layout)
    if len(tiler) > len(modes):
        raise LayoutError(f"{tiler} has rank {len(tiler)}, but {layout} only rank {len(modes)}")
    for position, entry in enumerate(tiler):
        if entry is not None:
            modes[position] = operation(modes[position], entry)
    return modes


def gives_coordinates(layout: Layout) -> bool:
    """Whether any stride is an `ArithTuple`."""
    for _, step in layout.flat_modes:  # noqa: SIM110 (a generator costs more than the test)
        if type(step) is not int:
            return True
    return False


def result_axes(layout: Layout) -> Any:
    """One basis stride for each axis of the layout's results, nested like those."""
    total: Any = sum(step * 0 for _, step in layout.flat_modes)
    return make_basis_like(as_tuple(total))


def on_axis(layout: Layout, axis: tuple[int, ...]) -> Layout:
    """The layout of integers that gives one axis of this layout's results."""

    def component(step: Any) -> int:
        return sum(value for value, path in terms(step) if path == axis)

    return unchecked_layout(layout.shape, transform_leaf(component, layout.stride))


def by_axis(operation: Callable[[Layout, tuple[int, ...]], Layout], layout: Layout) -> Layout:
    """`operation` on each axis of a layout that gives coordinates, as one mode an axis."""
    if any(len(terms(step)) > 1 for step in leaves(layout.stride)):
        raise LayoutError(f"a stride of {layout} moves along several axes at once")

    def visit(axes: Any) -> Layout:
        if is_tuple(axes):
            return make_layout(map(visit, axes))
        [(_, axis)] = terms(axes)
        return operation(on_axis(layout, axis), axis)

    return visit(result_axes(layout))
