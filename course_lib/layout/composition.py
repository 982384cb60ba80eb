"""Composition: a view of a view, as one layout.

Think of the outer layout as an odometer. It writes an index as digits, one for each mode, and
multiplies each digit by a stride. While no digit carries, adding two indices adds their offsets,
and that is all that a layout needs. So to compose, cut each mode of the inner layout into runs in
which nothing carries, and then make sure that nothing carries when all the runs are added up.
"""

from __future__ import annotations

from typing import Any

from course_lib.layout.arith import ArithTuple, terms
from course_lib.layout.coalesce import merge_modes, merge_modes_keeping_last
from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, Mode, from_modes, make_layout, unchecked_layout
from course_lib.layout.nested import Nested, Shape, Stride, product, unflatten
from course_lib.layout.operands import (
    Tiler,
    by_mode,
    gives_coordinates,
    sees_through,
    tiler_to_layout,
)
from course_lib.layout.search import POINT_LIMIT, fit_layout
from course_lib.layout.swizzle import Swizzle, SwizzledLayout


def composition(outer: Any, inner: Any) -> Any:
    """The layout R, shaped like `inner`, with `R(c) == outer(inner(c))` for every coordinate.

    A tuple composes mode by mode and drops the modes that it does not mention. Where no layout
    gives those offsets, this raises `LayoutError`.

    >>> composition(Layout((6, 2), (8, 2)), Layout((4, 3), (3, 1)))
    Layout(((2, 2), 3), ((24, 2), 8))
    """
    if isinstance(outer, Layout):
        return compose(outer, inner)
    if isinstance(outer, Swizzle):
        if hasattr(inner, "with_layout") and not isinstance(inner, SwizzledLayout):  # a tensor
            return inner.with_layout(composition(outer, inner.layout))
        return SwizzledLayout(outer, tiler_to_layout(inner))
    return sees_through(compose)(outer, inner)


def compose(outer: Layout, inner: Tiler) -> Layout:
    """`composition`, for an outer layout that is plain."""
    if inner is None:
        return outer
    if isinstance(inner, (tuple, list)):
        return make_layout(by_mode(compose, outer, inner)[: len(inner)])
    inner = tiler_to_layout(inner)
    for extent, _ in inner.flat_modes:
        if extent == 0:  # no coordinates, so any strides will do
            return Layout(inner.shape)
    odometer = _Odometer(outer, inner)
    try:
        return unchecked_layout(*odometer.follow(inner.shape, inner.stride))
    except _Carry as carry:
        reason = str(carry)
    if odometer.carries_may_cancel():
        if product(inner.shape) > POINT_LIMIT:
            raise LayoutError(
                f"cannot compose {outer} with {inner}: {reason}. The carries might cancel out, "
                f"but that is checked only up to {POINT_LIMIT} points"
            )
        if (found := _compose_point_by_point(outer, inner)) is not None:
            return found
    if outer.flat_modes[-1][0] == 1 and len(outer.flat_modes) > 1:
        reason += " (a last mode of size 1 decides what lies past the edge; coalesce drops it)"
    raise LayoutError(f"no layout is the composition of {outer} with {inner}: {reason}")


class _Carry(Exception):
    """A digit of the outer layout overflows where the result cannot start a new mode."""


class _Odometer:
    """The digits of the outer layout, and how much room the inner layout has left in each."""

    __slots__ = ("axes", "modes", "room")

    def __init__(self, outer: Layout, inner: Layout) -> None:
        # An inner layout that gives coordinates turns one odometer for each axis that it uses.
        paths: Any = [()]
        if gives_coordinates(inner):
            paths = sorted({path for _, step in inner.flat_modes for _, path in terms(step)})
        self.modes: list[Mode] = []
        self.axes: dict[tuple[int, ...], tuple[int, int]] = {}  # first and last digit of each
        for path in paths:
            try:
                modes = merge_modes_keeping_last(outer.get(path).flat_modes)
            except IndexError:
                raise LayoutError(f"{inner} gives coordinates that {outer} lacks") from None
            if modes[0][0] == 0:
                raise LayoutError(f"{outer} is empty, so {inner} has nothing to pick from it")
            self.axes[path] = (len(self.modes), len(self.modes) + len(modes) - 1)
            self.modes += modes
        self.room = [extent - 1 for extent, _ in self.modes]

    def read(self, index: Any) -> tuple[Any, list[tuple[int, int]]]:
        """The offset at `index`, and the (position, digit) of its digits that could overflow."""
        offset, digits = 0, []
        for rest, path in terms(index) if isinstance(index, ArithTuple) else ((index, ()),):
            if rest == 0:
                continue
            first, last = self.axes[path]
            for position in range(first, last):
                extent, step = self.modes[position]
                rest, digit = divmod(rest, extent)
                if digit:
                    offset += digit * step
                    digits.append((position, digit))
            if rest:  # the last digit has no limit
                offset += rest * self.modes[last][1]
        return offset, digits

    def follow(self, shape: Nested, stride: Nested) -> tuple[Shape, Stride]:
        """The shape and stride that one mode of the inner layout has in the result."""
        if type(shape) is tuple:
            parts = list(map(self.follow, shape, stride))
            return tuple([part[0] for part in parts]), tuple([part[1] for part in parts])
        runs: list[Mode] = []
        left, step = shape, stride
        while True:
            offset, digits = self.read(step)
            run = left
            for position, digit in digits:
                run = min(run, (self.modes[position][0] - 1) // digit + 1)
            if left % run:
                raise _Carry(
                    f"the mode {from_modes([(shape, stride)])} crosses into another mode of the "
                    f"first layout after {shape // left * run} steps, which does not divide {shape}"
                )
            for position, digit in digits:
                self.room[position] -= (run - 1) * digit
                if self.room[position] < 0:
                    raise _Carry(
                        "added together, its steps overflow the first layout's mode "
                        f"{from_modes([self.modes[position]])} and carry into the next"
                    )
            if run == shape:
                return shape, offset
            runs.append((run, offset))
            if run == left:
                result = from_modes(merge_modes(runs))
                return result.shape, result.stride
            left, step = left // run, step * run

    def carries_may_cancel(self) -> bool:
        """Each carry makes the offset jump. Could several jumps at once add up to nothing?"""
        jumps = [
            self.modes[position + 1][1] - self.modes[position][0] * self.modes[position][1]
            for first, last in self.axes.values()
            for position in range(first, last)
        ]
        totals: list[Any] = []
        for jump in jumps:
            totals += [jump, *(total + jump for total in totals)]
            if 0 in totals or len(totals) > POINT_LIMIT:
                return True
        return False


def _compose_point_by_point(outer: Layout, inner: Layout) -> Layout | None:
    """Fit a layout to each mode alone, and see whether together they obey the law."""
    fits: list[Any] = []
    for extent, step in inner.flat_modes:
        fits.append(fit_layout([outer(i * step) for i in range(extent)]))
        if fits[-1] is None:
            return None
    shape = unflatten([fit.shape for fit in fits], inner.shape)
    result = unchecked_layout(shape, unflatten([fit.stride for fit in fits], inner.shape))
    lawful = all(result(i) == outer(inner(i)) for i in range(product(inner.shape)))
    return result if lawful else None
