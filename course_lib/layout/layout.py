"""A layout: a shape and a stride, which together turn a coordinate into an offset."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from course_lib.layout.arith import ArithTuple, make_basis_like, stride_text, terms
from course_lib.layout.errors import DEEPEST, TOO_DEEP, LayoutError
from course_lib.layout.nested import (
    Coord,
    Nested,
    Shape,
    Stride,
    as_index,
    idx2crd,
    is_tuple,
    leaves,
    nested_alike,
    prefix_product,
    transform_leaf,
    unflatten,
)

Mode = tuple[int, Any]
"""One leaf of a layout: its size and its stride."""


class Layout:
    """A function from coordinates to offsets: multiply by the strides, and add up.

    It takes a nested coordinate, one index for each mode, or a single index that counts with the
    first mode fastest. Past its size it goes on by extending its last mode. Without strides it
    is column-major, and a lone stride is the first of the column-major ones.

    >>> matrix = Layout((3, (2, 4)), (2, (1, 6)))
    >>> matrix(2, (1, 2)), matrix(2, 5), matrix(17)
    (17, 17, 17)
    >>> print(matrix[1])
    (2, 4):(1, 6)
    """

    __slots__ = ("_modes", "_shape", "_stride")
    _modes: tuple[Mode, ...] | None

    def __init__(self, shape: Shape, stride: Stride | None = None) -> None:
        sizes: list[int] = []
        steps: list[Any] = []
        self._shape = _checked(shape, sizes, "a shape")
        if min(sizes, default=0) < 0:
            raise LayoutError(f"shape {shape} has a negative size")
        if not is_tuple(stride):
            first = 1 if stride is None else _checked(stride, [], "a stride")
            stride = prefix_product(self._shape, first)
        self._stride = _checked(stride, steps, "a stride")
        if not nested_alike(self._shape, self._stride):
            raise LayoutError(
                f"shape {shape} and stride {stride} are not congruent: "
                "each size needs one stride, nested in the same way"
            )
        sum(steps)  # raises if offsets and coordinates are mixed
        self._modes = tuple(zip(sizes, steps, strict=True))

    @property
    def shape(self) -> Nested:
        """How many steps each mode has."""
        return self._shape

    @property
    def stride(self) -> Nested:
        """How far one step in each mode moves."""
        return self._stride

    @property
    def flat_modes(self) -> tuple[Mode, ...]:
        """The (size, stride) of each leaf, from left to right."""
        if self._modes is None:
            self._modes = tuple(_paired(self._shape, self._stride, []))
        return self._modes

    def __call__(self, *coord: Coord) -> Any:
        if len(coord) != 1:
            return _offset(coord, self._shape, self._stride)
        index = coord[0]
        modes = self._modes or self.flat_modes
        if type(index) is not int or not modes:
            return _offset(index, self._shape, self._stride)
        return _offset_of_index(index, modes)

    def __getitem__(self, mode: int) -> Layout:
        shape, stride = self._shape, self._stride
        if type(shape) is not tuple:
            shape, stride = (shape,), (stride,)
        try:
            return unchecked_layout(shape[mode], stride[mode])
        except IndexError:
            raise IndexError(f"{self} has rank {len(shape)}, so no mode {mode}") from None
        except TypeError:
            raise TypeError(
                f"layout[i] selects one mode; to evaluate {self} at {mode}, call it: layout(...)"
            ) from None

    def __iter__(self) -> Iterator[Layout]:
        if type(self._shape) is not tuple:
            return iter((self,))
        return map(unchecked_layout, self._shape, self._stride)

    def get(self, mode: Sequence[int] = ()) -> Layout:
        """The mode at a path: `layout.get((1, 0))` is `layout[1][0]`."""
        return self[mode[0]].get(mode[1:]) if mode else self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        return bool(self._shape == other._shape and self._stride == other._stride)

    def __hash__(self) -> int:
        return hash((self._shape, *(tuple(terms(step)) for _, step in self.flat_modes)))

    def __str__(self) -> str:
        return f"{self._shape}:{transform_leaf(stride_text, self._stride)}".replace("'", "")

    def __repr__(self) -> str:
        stride = str(transform_leaf(_stride_source, self._stride)).replace("'", "")
        return f"Layout({self._shape}, {stride})"


def _paired(shape: Any, stride: Any, modes: list[Mode]) -> list[Mode]:
    if type(shape) is not tuple:
        modes.append((shape, stride))
    else:
        for mode, part in enumerate(shape):
            _paired(part, stride[mode], modes)
    return modes


def _checked(nested: Any, found: list[Any], role: str, depth: int = 0) -> Any:
    """`nested` in plain tuples and integers. Its leaves are added to `found`."""
    if isinstance(nested, (tuple, list)):
        if depth == DEEPEST:
            raise LayoutError(TOO_DEEP)
        return tuple([_checked(entry, found, role, depth + 1) for entry in nested])
    if type(nested) is not int and not (role == "a stride" and isinstance(nested, ArithTuple)):
        nested = as_index(nested, role)
    found.append(nested)
    return nested


def _stride_source(step: Any) -> str:
    if not isinstance(step, ArithTuple):
        return str(step)
    parts = [f"{value} * E({', '.join(map(str, path))})" for value, path in terms(step)]
    return " + ".join(part.removeprefix("1 * ") for part in parts) or "0"


def _offset_of_index(index: int, modes: Sequence[Mode]) -> Any:
    """Peel one digit off the index for each mode. The last mode takes all that is left."""
    offset, rest = 0, index
    for extent, step in modes[:-1]:
        if extent == 0:
            raise LayoutError(f"{from_modes(modes)} is empty, so it has no index {index}")
        offset += rest % extent * step
        rest //= extent
    return offset + rest * modes[-1][1]


def _offset(coord: Coord, shape: Shape, stride: Any) -> Any:
    """Multiply and add. Plain integers and tuples are taken as they come, which is quickest."""
    if type(coord) is tuple and type(shape) is tuple and len(coord) == len(shape):
        offset = 0
        for mode, entry in enumerate(coord):
            if type(entry) is int and type(shape[mode]) is int:
                offset += entry * stride[mode]
            else:
                offset += _offset(entry, shape[mode], stride[mode])
        return offset
    if type(coord) is int and (modes := _paired(shape, stride, [])):
        return _offset_of_index(coord, modes)
    digits = leaves(idx2crd(coord, shape))
    return sum(digit * step for digit, step in zip(digits, leaves(stride), strict=True))


def unchecked_layout(shape: Shape, stride: Stride) -> Layout:
    """A layout from parts of other layouts, which have been checked already."""
    layout = Layout.__new__(Layout)
    layout._shape, layout._stride, layout._modes = shape, stride, None
    return layout


def from_modes(modes: Sequence[Mode]) -> Layout:
    """The flat layout with these (size, stride) leaves. With none, it is `1:0`."""
    if len(modes) > 1:
        return unchecked_layout(*zip(*modes, strict=True))
    return unchecked_layout(*modes[0]) if modes else unchecked_layout(1, 0)


def make_layout(*modes: Layout | Iterable[Layout]) -> Layout:
    """The layout whose modes are the given layouts, passed one by one or in a list.

    >>> make_layout([Layout(4, 1), Layout((2, 3), (4, 8))])
    Layout((4, (2, 3)), (1, (4, 8)))
    """
    parts: Any = modes
    if len(parts) == 1 and not isinstance(parts[0], Layout) and isinstance(parts[0], Iterable):
        parts = list(parts[0])
    try:
        shape = tuple([part._shape for part in parts])
        return unchecked_layout(shape, tuple([part._stride for part in parts]))
    except AttributeError:
        raise LayoutError(
            f"make_layout joins plain layouts, but got {parts}; "
            "to make one from numbers, write Layout(shape, stride)"
        ) from None


def make_ordered_layout(shape: Shape, order: Any) -> Layout:
    """The layout with no gaps whose strides grow in the given order.

    >>> make_ordered_layout((4, 8), order=(1, 0))
    Layout((4, 8), (8, 1))
    """
    compact = Layout(shape)
    try:
        turns = leaves(transform_leaf(lambda turn, mode: [turn] * len(leaves(mode)), order, shape))
    except (TypeError, ValueError):
        raise LayoutError(f"order {order} does not match shape {shape}") from None
    strides, step = [0] * len(turns), 1
    for leaf in sorted(range(len(turns)), key=turns.__getitem__):
        strides[leaf] = step
        step *= compact.flat_modes[leaf][0]
    return Layout(shape, unflatten(strides, shape))


def identity_layout(shape: Shape) -> Layout:
    """The layout that maps every coordinate to its fully nested form.

    >>> identity_layout((4, (2, 3)))(1, 5)
    (1, (1, 2))
    """
    return Layout(shape, make_basis_like(shape))
