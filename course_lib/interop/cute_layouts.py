"""Layouts, from the course's form to the CuTe DSL's and back.

A real `cute` layout exists only while the DSL traces a `@cute.jit` function or a kernel, so that is
where to call these. Pass a course layout in as a `cutlass.Constexpr` argument.
"""

from typing import Any

from course_lib.layout import (
    ArithTuple,
    Layout,
    LayoutError,
    ScaledBasis,
    Swizzle,
    SwizzledLayout,
    leaves,
    size,
    transform_leaf,
)
from course_lib.layout.arith import terms


def to_cute(layout: Layout | SwizzledLayout | Swizzle) -> Any:
    """The DSL's `Layout`, `ComposedLayout` or `Swizzle` for one of the course's."""
    import cutlass.cute as cute
    from cutlass._mlir import ir

    if ir.Context.current is None:
        raise RuntimeError(f"to_cute({layout}) works only inside a @cute.jit function or a kernel")
    if isinstance(layout, Swizzle):
        return cute.make_swizzle(layout.bits, layout.base, layout.shift)
    if isinstance(layout, SwizzledLayout):
        swizzle, inside = to_cute(layout.swizzle), to_cute(layout.layout)
        return cute.make_composed_layout(swizzle, layout.offset, inside)
    if not isinstance(layout, Layout):
        raise TypeError(f"to_cute takes a layout or a swizzle, not {layout!r}")
    if size(layout) == 0:
        raise LayoutError(f"{layout} is empty, and the DSL has no empty layouts")
    numbers = leaves(layout.shape) + [n for step in leaves(layout.stride) for n, _ in terms(step)]
    if any(abs(number) >= 1 << 63 for number in numbers):
        raise LayoutError(f"{layout} does not fit the DSL's 64-bit integers")

    def convert(step: Any) -> Any:
        if not isinstance(step, ArithTuple) or step == 0:
            return step if isinstance(step, int) else 0
        (value, axis), *others = terms(step)
        if others:
            raise LayoutError(
                f"the DSL has no stride that moves along several axes, as in {layout}"
            )
        return cute.ScaledBasis(value, list(axis))

    return cute.make_layout(layout.shape, stride=transform_leaf(convert, layout.stride))


def from_cute(layout: Any) -> Any:
    """The course's layout or swizzle for one of the DSL's. Its numbers must be static.

    ```python
    @cute.jit
    def compare():
        theirs = cute.coalesce(to_cute(Layout((2, 3), (1, 2))))
        print(from_cute(theirs) == Layout(6, 1))  # True
    ```
    """
    import cutlass.cute as cute

    def convert(leaf: Any) -> Any:
        if isinstance(leaf, cute.ScaledBasis):
            return ScaledBasis(convert(leaf.value), leaf.mode)
        if not isinstance(leaf, int):
            raise LayoutError(f"{layout} holds a number that is known only at run time")
        return leaf

    if isinstance(layout, cute.Swizzle):
        return Swizzle(layout.num_bits, layout.num_base, layout.num_shift)
    if isinstance(layout, cute.ComposedLayout):
        if not isinstance(layout.inner, cute.Swizzle):
            raise LayoutError(f"only a swizzle may follow a layout here, but got {layout}")
        inside = from_cute(layout.outer)
        return SwizzledLayout(from_cute(layout.inner), inside, convert(layout.offset))
    if not isinstance(layout, cute.Layout):
        raise TypeError(f"from_cute takes a layout or a swizzle of the DSL, not {layout!r}")
    return Layout(transform_leaf(convert, layout.shape), transform_leaf(convert, layout.stride))
