"""A tensor: a layout turns a coordinate into an offset, and an accessor turns that into a value."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

from course_lib.layout import (
    Coord,
    Layout,
    Shape,
    identity_layout,
    is_layout,
    is_slice,
    offset_range,
    offsets,
    product_each,
    shape,
    size,
    slice_and_offset,
    wrap,
)
from course_lib.layout.nested import Nested
from course_lib.tensor.accessors import Accessor, ImplicitAccessor
from course_lib.tensor.dtypes import DType
from course_lib.tensor.memory import ReadOnlyError
from course_lib.tensor.pointer import Array

MOST_LISTED = 2**26
MOST_PRINTED, CORNER = 2**16, 8


class Tensor:
    """`T[coord] == T.accessor[T.layout(coord)]`, for every form of coordinate.

    `None` or `:` keeps a mode, and gives a view of the same elements.

    >>> T = make_tensor(Layout((2, 3), (3, 1)), ctypes.c_int)
    >>> row = T[1, :]
    >>> row[2] = 7
    >>> T.tolist(), row.layout
    ([[0, 0, 0], [0, 0, 7]], Layout((3,), (1,)))

    As in CuTe, a coordinate is not checked against the shape, so that tiles may hang over an
    edge, and -1 is the place before 0. It is the accessor that guards the storage.
    """

    __slots__ = ("accessor", "layout")

    def __init__(self, accessor: Accessor, layout: Any) -> None:
        if not isinstance(accessor, Accessor):
            raise ValueError(
                f"a Tensor's first argument is an accessor, not a {type(accessor).__name__}: "
                "to use a buffer's storage, write Tensor(Ptr(buffer), layout)"
            )
        if not is_layout(layout):
            raise ValueError(f"a Tensor's second argument is a Layout, not {layout!r}")
        self.accessor: Any = accessor
        self.layout: Any = layout

    @property
    def shape(self) -> Nested:
        """The layout's shape."""
        return self.layout.shape

    def with_layout(self, layout: Any) -> Tensor:
        """The same accessor under another layout. The algebra works on tensors through this."""
        return Tensor(self.accessor, layout)

    def get(self, mode: int | Sequence[int] = ()) -> Tensor:
        """The tensor over one mode, which `mode` gives as a path such as `(1, 0)`."""
        layout = self.layout
        for position in wrap(mode):
            layout = layout[position]
        return self.with_layout(layout)

    def __getitem__(self, coord: Coord) -> Any:
        if is_slice(coord):
            kept, offset = slice_and_offset(coord, self.layout)
            return Tensor(self.accessor + offset, kept)
        offset = self.layout(coord)
        try:
            return self.accessor[offset]
        except IndexError as error:
            raise IndexError(f"reading {coord} of layout {self.layout}: {error}") from None

    def __call__(self, *coord: Coord) -> Any:
        return self[coord[0] if len(coord) == 1 else coord]

    def __setitem__(self, coord: Coord, value: Any) -> None:
        if is_slice(coord):
            raise ValueError(
                f"cannot assign to {coord}, which leaves a mode of shape {self.shape} open: "
                "name one element, or fill a slice with copy(source, tensor[...])"
            )
        offset = self.layout(coord)
        try:
            writable_accessor(self)[offset] = value
        except IndexError as error:
            raise IndexError(f"writing {coord} of layout {self.layout}: {error}") from None

    def __iter__(self) -> Iterator[Any]:
        """The elements in 1-D order, the first mode fastest."""
        return (self[index] for index in range(size(self)))

    def tolist(self) -> Any:
        """The elements in nested lists, one level a mode, as NumPy and PyTorch give them."""

        def nest(values: list[Any], extents: Sequence[int]) -> Any:
            if not extents:
                return values[0]
            return [nest(values[i :: extents[0]], extents[1:]) for i in range(extents[0])]

        return nest([self.accessor[offset] for offset in listed_offsets(self)], mode_sizes(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return False
        return bool(self.accessor == other.accessor and self.layout == other.layout)

    def __str__(self) -> str:
        return f"{self.accessor} o {self.layout}"

    def __repr__(self) -> str:
        return f"Tensor({self.accessor!r}, {self.layout!r})"


def is_tensor(value: object) -> bool:
    """Whether `value` is a `Tensor`.

    >>> from course_lib.tensor import Layout, make_tensor
    >>> is_tensor(make_tensor(Layout(4))), is_tensor(Layout(4))
    (True, False)
    """
    return isinstance(value, Tensor)


def require_tensors(function: str, **arguments: object) -> None:
    """Raise unless every argument is a `Tensor`."""
    for name, value in arguments.items():
        if not isinstance(value, Tensor):
            kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
            raise TypeError(f"{function}: {name} must be a course_lib Tensor, not a {kind}")


def writable_accessor(tensor: Tensor) -> Any:
    """The tensor's accessor, if it is of a kind that can be written."""
    if not hasattr(tensor.accessor, "__setitem__"):
        raise ReadOnlyError(f"{tensor.accessor!r} computes its values, so it cannot be written")
    return tensor.accessor


def require_listable(value: Any) -> None:
    """Raise if a list of the elements would fill the memory, as a broadcast's easily can."""
    if size(value) > MOST_LISTED:
        raise MemoryError(
            f"shape {shape(value)} has {size(value):,} elements, and at most {MOST_LISTED:,} "
            "are taken one by one: work on a slice"
        )


def listed_offsets(value: Any) -> list[Any]:
    """`offsets(value)`, if there are not too many."""
    require_listable(value)
    return offsets(value)


def mode_sizes(value: Any) -> tuple[int, ...]:
    """The size of each top-level mode: the shape as PyTorch would give it.

    >>> mode_sizes(Layout((4, (2, 3)))), mode_sizes(Layout(5))
    ((4, 6), (5,))
    """
    return tuple(product_each(wrap(shape(value))))


def make_tensor(layout: Any, dtype: DType = ctypes.c_double) -> Tensor:
    """A tensor over new, zeroed storage that just spans `layout`. A shape is made column-major.

    With a negative stride the first element is not the lowest, so the pointer starts further in.

    >>> make_tensor(Layout((2, 3), (10, -1))).accessor.reach
    range(-2, 11)
    """
    layout = layout if is_layout(layout) else Layout(layout)
    reached = offset_range(layout)
    before = max(0, -reached.start)
    storage = Array(before + max(0, reached.stop), dtype)
    return Tensor(storage + before if before else storage, layout)


def identity_tensor(shape: Shape) -> Tensor:
    """The tensor whose element at each coordinate is that coordinate. It allocates nothing.

    >>> identity_tensor((3, 4))[None, 2].tolist()
    [(0, 2), (1, 2), (2, 2)]
    """
    layout = identity_layout(shape)
    origin = sum(0 * step for _, step in layout.flat_modes)  # (0, 0, ...), nested like the shape
    return Tensor(ImplicitAccessor(origin), layout)


def print_tensor(tensor: Any, print_type: bool = True) -> None:
    """Print a tensor's elements, or a layout's offsets: one table for each index past mode 1.

    Of more than 65,536 elements, it prints only the first table's upper left corner.

    >>> print_tensor(Layout((2, 3), (10, 1)))
    (2, 3):(10, 1)
     0   1   2
    10  11  12
    """
    if print_type:
        print(tensor)
    accessor = ImplicitAccessor(0) if is_layout(tensor) else tensor.accessor
    rows, columns = (*mode_sizes(tensor), 1, 1)[:2]
    if abridged := size(tensor) > MOST_PRINTED:
        layout, tall = tensor if is_layout(tensor) else tensor.layout, rows
        rows, columns = min(rows, CORNER), min(columns, CORNER)
        places = [layout(i + tall * j) for j in range(columns) for i in range(rows)]
    else:
        places = offsets(tensor)
    cells = [str(accessor[offset]) for offset in places]
    if not cells:
        return
    width = max(map(len, cells))
    for start in range(0, len(cells), rows * columns):
        if start:
            print()
        for row in range(rows):
            line = cells[start + row : start + rows * columns : rows]
            print("  ".join(cell.rjust(width) for cell in line))
    if abridged:
        print(f"... {len(cells)} of {size(tensor):,} elements")
