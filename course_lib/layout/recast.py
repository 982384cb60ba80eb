"""Recasting: the same memory, counted in larger or smaller elements."""

from __future__ import annotations

from fractions import Fraction
from numbers import Rational
from typing import Any

from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout, Mode
from course_lib.layout.nested import unflatten
from course_lib.layout.operands import gives_coordinates, tiler_to_layout
from course_lib.layout.swizzle import Swizzle, SwizzledLayout


def recast(layout: Any, scale: int | Fraction) -> Any:
    """The layout (or swizzle) in elements that are `scale` times as large.

    Packing reaches exactly the large elements that hold an old one. Unpacking lengthens the mode
    of stride 1 to reach every piece; with no such mode it reaches the first piece of each.

    >>> recast(Layout((4, 8), (8, 1)), 4)
    Layout((4, 2), (2, 1))
    >>> recast(Swizzle(3, 4, 3), 4)  # a swizzle of bytes, for 4-byte elements
    Swizzle(3, 2, 3)
    """
    if not isinstance(scale, Rational) or scale <= 0:
        raise LayoutError(f"a scale is a positive integer or Fraction, got {scale!r}")
    ratio = Fraction(int(scale.numerator), int(scale.denominator))
    if isinstance(layout, Swizzle):
        return _recast_swizzle(layout, ratio)
    if isinstance(layout, SwizzledLayout):
        start = layout.offset / ratio
        if start.denominator != 1:
            raise LayoutError(f"{layout} starts in the middle of an element {scale} times as large")
        return SwizzledLayout(
            recast(layout.swizzle, ratio), recast(layout.layout, ratio), int(start)
        )
    if hasattr(layout, "with_layout"):
        return layout.with_layout(recast(layout.layout, ratio))
    layout = tiler_to_layout(layout)
    if gives_coordinates(layout):
        raise LayoutError(f"{layout} gives coordinates, which have no element size")
    modes = _pack(layout, _unpack(layout, ratio.denominator), ratio.numerator)
    shape = unflatten([extent for extent, _ in modes], layout.shape)
    return Layout(shape, unflatten([step for _, step in modes], layout.shape))


def _unpack(layout: Layout, pieces: int) -> list[Mode]:
    modes = [(extent, step * pieces) for extent, step in layout.flat_modes]
    contiguous = [leaf for leaf, (_, step) in enumerate(layout.flat_modes) if step == 1]
    if contiguous:
        longest = max(contiguous, key=lambda leaf: modes[leaf][0])
        modes[longest] = (modes[longest][0] * pieces, 1)
    return modes


def _pack(layout: Layout, modes: list[Mode], group: int) -> list[Mode]:
    packed, inside = [], 0  # how far into one large element the short strides lead
    for extent, step in modes:
        if step % group == 0 or extent == 1:
            packed.append((extent, -(-step // group)))
        elif step > 0 and (group % step == 0 or (extent - 1) * step < group):
            per_element = -(-group // step)
            inside += (min(extent, per_element) - 1) * step
            packed.append((-(-extent // per_element), 1))
        else:
            raise LayoutError(f"cannot pack {layout} by {group}: stride {step} straddles elements")
    if inside >= group:
        raise LayoutError(f"cannot pack {layout} by {group}: its short strides add up to {inside}")
    return packed


def _recast_swizzle(swizzle: Swizzle, scale: Fraction) -> Swizzle:
    if swizzle.bits == 0:
        return swizzle
    unit = (1 << swizzle.base) / scale  # the run of elements that moves as one
    if unit.denominator != 1 or unit.numerator.bit_count() != 1:
        raise LayoutError(
            f"{swizzle} moves runs of {1 << swizzle.base}, which would be {unit} of the new "
            "elements: not a whole power of two"
        )
    return Swizzle(swizzle.bits, unit.numerator.bit_length() - 1, swizzle.shift)
