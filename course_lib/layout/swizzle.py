"""Swizzles: shuffling offsets with XOR, so that the cells of a column land in different banks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from course_lib.layout.errors import LayoutError
from course_lib.layout.layout import Layout
from course_lib.layout.nested import Coord, Nested, as_index


@dataclass(frozen=True, repr=False)
class Swizzle:
    """XOR one group of an offset's bits into another.

    The `bits` bits that start at bit `base` are flipped by the ones `shift` places above them.
    A negative shift flips the upper group by the lower one instead. The two groups may not
    overlap, so that a swizzle undoes itself: `swizzle(swizzle(x)) == x`.

    >>> [Swizzle(2, 0, 2)(offset) for offset in range(12)]
    [0, 1, 2, 3, 5, 4, 7, 6, 10, 11, 8, 9]
    """

    bits: int
    base: int
    shift: int

    def __post_init__(self) -> None:
        for field in ("bits", "base", "shift"):
            object.__setattr__(self, field, as_index(getattr(self, field), "a swizzle"))
        if self.bits < 0 or self.base < 0:
            raise LayoutError(f"{self}: bits and base cannot be negative")
        if abs(self.shift) < self.bits:
            raise LayoutError(
                f"{self}: two groups of {self.bits} bits overlap when {abs(self.shift)} apart"
            )
        if self.base + abs(self.shift) + self.bits > 64:
            raise LayoutError(f"{self} reaches past the 64 bits of an address")

    def __call__(self, offset: int) -> int:
        offset = as_index(offset, "an offset")
        mask = ((1 << self.bits) - 1) << self.base
        if self.shift >= 0:
            return offset ^ ((offset >> self.shift) & mask)
        return offset ^ ((offset & mask) << -self.shift)

    @property
    def block(self) -> int:
        """An offset never leaves its aligned block of this many offsets."""
        return 1 << (self.base + self.bits + max(0, -self.shift))

    def __repr__(self) -> str:
        return f"Swizzle({self.bits}, {self.base}, {self.shift})"


@dataclass(frozen=True, repr=False)
class SwizzledLayout:
    """A layout and then a swizzle: `swizzle(offset + layout(coord))`.

    `composition(swizzle, layout)` makes one. XOR does not distribute over addition, so a slice
    has to keep its starting `offset` in here, where it is added before the swizzle.

    >>> tile = SwizzledLayout(Swizzle(2, 0, 2), Layout((4, 4), (4, 1)))
    >>> [tile(row, 0) for row in range(4)]
    [0, 5, 10, 15]
    """

    swizzle: Swizzle
    layout: Layout
    offset: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.swizzle, Swizzle) or not isinstance(self.layout, Layout):
            raise LayoutError(
                f"expected a Swizzle and a plain Layout, got {self.swizzle!r} and {self.layout!r}"
            )
        if any(type(step) is not int for _, step in self.layout.flat_modes):
            raise LayoutError(f"a swizzle needs offsets, but {self.layout} gives coordinates")
        object.__setattr__(self, "offset", as_index(self.offset, "an offset"))

    @property
    def shape(self) -> Nested:
        """The shape of the layout inside."""
        return self.layout.shape

    def with_layout(self, layout: Layout) -> SwizzledLayout:
        """The same swizzle after another layout."""
        return replace(self, layout=layout)

    def __call__(self, *coord: Coord) -> int:
        return self.swizzle(self.offset + self.layout(*coord))

    def __getitem__(self, mode: int) -> SwizzledLayout:
        return self.with_layout(self.layout[mode])

    def __str__(self) -> str:
        start = f"{self.offset} + " if self.offset else ""
        return f"{self.swizzle} o {start}{self.layout}"

    def __repr__(self) -> str:
        start = f", {self.offset}" if self.offset else ""
        return f"SwizzledLayout({self.swizzle}, {self.layout!r}{start})"


def is_layout(value: Any) -> bool:
    """Whether `value` is a layout, plain or swizzled.

    >>> is_layout(Layout(4)), is_layout((4, 1))
    (True, False)
    """
    return isinstance(value, Layout | SwizzledLayout)
