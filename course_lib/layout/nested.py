"""Nested tuples: what shapes, strides and coordinates are made of."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeGuard

from course_lib.layout.arith import ArithTuple
from course_lib.layout.errors import DEEPEST, TOO_DEEP, LayoutError

Shape: TypeAlias = int | Sequence["Shape"]
"""A size, or a tuple of shapes."""
Stride: TypeAlias = int | ArithTuple | Sequence["Stride"]
"""An integer or an `ArithTuple`, or a tuple of strides."""
Coord: TypeAlias = int | slice | ArithTuple | Sequence["Coord"] | None
"""An index, or a tuple of coordinates. In a slice, `None` or `:` stands for a whole mode."""
Nested: TypeAlias = Any
"""One of those three as a result. Only the caller knows how deep it nests, and may unpack it."""

KEEP_ALL = slice(None)


def is_tuple(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether `value` nests. Lists count as tuples.

    >>> is_tuple((4, 2)), is_tuple(4)
    (True, False)
    """
    return isinstance(value, (tuple, list))


def wrap(value: Any) -> tuple[Any, ...]:
    """A tuple as it is, and anything else as a tuple of one.

    >>> wrap(4), wrap((4, 2))
    ((4,), (4, 2))
    """
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def leaves(nested: Any, depth: int = 0) -> list[Any]:
    """The entries that are not tuples, from left to right.

    >>> leaves((2, (3, (4,)), 5))
    [2, 3, 4, 5]
    """
    if not isinstance(nested, (tuple, list)):
        return [nested]
    if depth == DEEPEST:
        raise LayoutError(TOO_DEEP)
    found = []
    for entry in nested:
        if isinstance(entry, (tuple, list)):
            found += leaves(entry, depth + 1)
        else:
            found.append(entry)
    return found


def unflatten(values: Iterable[Any], profile: Any) -> Any:
    """`values`, nested like `profile`.

    >>> unflatten("abc", (0, (0, 0)))
    ('a', ('b', 'c'))
    """
    remaining = iter(values)
    if isinstance(profile, (tuple, list)):
        return tuple([unflatten(remaining, entry) for entry in profile])
    return next(remaining)


def transform_leaf(function: Callable[..., Any], nested: Any, *others: Any) -> Any:
    """`function` applied to each leaf, together with the matching parts of `others`.

    >>> transform_leaf(lambda n: 2 * n, (4, (2, 3)))
    (8, (4, 6))
    """
    if isinstance(nested, (tuple, list)):
        return tuple(transform_leaf(function, *row) for row in zip(nested, *others, strict=True))
    return function(nested, *others)


def product(shape: Shape) -> int:
    """The product of all the leaves.

    >>> product((4, (2, 3)))
    24
    """
    return shape if type(shape) is int else math.prod(leaves(shape))


def product_each(shape: Shape) -> tuple[int, ...]:
    """The size of each top-level mode.

    >>> product_each((4, (2, 3)))
    (4, 6)
    """
    return tuple(map(product, wrap(shape)))


def prefix_product(shape: Shape, first: int = 1) -> Nested:
    """Column-major strides: each leaf steps over everything to its left.

    >>> prefix_product((3, (2, 4)))
    (1, (3, 6))
    """
    strides = []
    for extent in leaves(shape):
        strides.append(first)
        first *= extent
    return unflatten(strides, shape)


def inner_product(coord: Coord, stride: Stride) -> Any:
    """The sum of coordinate times stride, over the leaves.

    >>> inner_product((1, (0, 2)), (1, (4, 8)))
    17
    """
    if not congruent(coord, stride):
        raise LayoutError(f"coordinate {coord} and stride {stride} are not nested alike")
    return sum(c * d for c, d in zip(leaves(coord), leaves(stride), strict=True))


def shape_of(value: Any, depth: int = 0) -> Nested:
    """The shape of a layout or tensor; a shape stands for itself."""
    if isinstance(value, (tuple, list)):
        if depth == DEEPEST:
            raise LayoutError(TOO_DEEP)
        return tuple([shape_of(entry, depth + 1) for entry in value])
    return value if hasattr(value, "__index__") else getattr(value, "shape", value)


def congruent(a: Any, b: Any) -> bool:
    """Whether the two are nested alike, whatever their leaves hold.

    >>> congruent((4, (2, 3)), (1, (4, 8))), congruent((4, 6), (1, (4, 8)))
    (True, False)
    """
    return nested_alike(shape_of(a), shape_of(b))


def nested_alike(a: Any, b: Any) -> bool:
    """`congruent`, for two plain tuples."""
    if type(a) is tuple:
        return type(b) is tuple and len(a) == len(b) and all(map(nested_alike, a, b))
    return type(b) is not tuple


def weakly_congruent(a: Any, b: Any) -> bool:
    """Whether `b` is nested like `a`, or more deeply.

    >>> weakly_congruent((4, 6), (4, (2, 3))), weakly_congruent((4, (2, 3)), (4, 6))
    (True, False)
    """
    a, b = shape_of(a), shape_of(b)
    if is_tuple(a):
        return is_tuple(b) and len(a) == len(b) and all(map(weakly_congruent, a, b))
    return True


def compatible(a: Any, b: Any) -> bool:
    """Whether the sizes agree and every coordinate of `a` is also a coordinate of `b`.

    >>> compatible((4, 6), (4, (2, 3))), compatible((4, (2, 3)), (4, 6))
    (True, False)
    """
    a, b = shape_of(a), shape_of(b)
    if is_tuple(a):
        return is_tuple(b) and len(a) == len(b) and all(map(compatible, a, b))
    return bool(a == product(b))


def as_index(value: Any, role: str = "a coordinate") -> int:
    """`value` as a Python integer, which cannot overflow as a NumPy integer can."""
    try:
        return operator.index(value)
    except TypeError:
        raise LayoutError(f"{role} is made of integers, but got {value!r}") from None


def keeps_mode(coord: Coord) -> bool:
    """Whether this part of a coordinate is `None` or `:`."""
    return coord is None or (isinstance(coord, slice) and coord == KEEP_ALL)


def pair_modes(coord: Iterable[Coord], shape: Shape) -> list[tuple[Coord, Shape]]:
    """Each entry of a tuple coordinate beside the mode that it indexes."""
    modes, entries = wrap(shape), tuple(coord)
    if isinstance(coord, ArithTuple):  # its missing entries are zeros
        entries += (0,) * (len(modes) - len(entries))
    if len(entries) != len(modes):
        raise LayoutError(
            f"coordinate {coord} has rank {len(entries)}, but shape {shape} has rank {len(modes)}"
        )
    return list(zip(entries, modes, strict=True))


def idx2crd(index: Coord, shape: Any) -> Nested:
    """The fully nested coordinate for an index, or for any other form of coordinate.

    The first leaf counts fastest, and the last takes whatever is left, however large.

    >>> idx2crd(17, (3, (2, 4))), idx2crd((2, 5), (3, (2, 4)))
    ((2, (1, 2)), (2, (1, 2)))
    """
    shape = shape_of(shape)
    if isinstance(index, (tuple, list, ArithTuple)):
        leaves(index)  # refuses what is nested too deep
        parts = tuple(idx2crd(*pair) for pair in pair_modes(index, shape))
        return parts if is_tuple(shape) else parts[0]
    rest, digits = 0 if keeps_mode(index) else as_index(index), []
    for extent in leaves(shape)[:-1]:
        if extent == 0:
            raise LayoutError(f"shape {shape} is empty, so it has no index {index}")
        rest, digit = divmod(rest, extent)
        digits.append(digit)
    return unflatten([*digits, rest], shape)


def crd2idx(coord: Coord, shape: Any, stride: Stride | None = None) -> Any:
    """The 1-D index of a coordinate: `idx2crd` undone. Given strides, its offset instead.

    >>> crd2idx((2, (1, 2)), (3, (2, 4)))
    17
    """
    shape = shape_of(shape)
    return inner_product(idx2crd(coord, shape), prefix_product(shape) if stride is None else stride)


def coordinates(shape: Any) -> Iterator[Coord]:
    """Every fully nested coordinate of a shape, in the order of its 1-D indices.

    >>> list(coordinates((2, 2)))
    [(0, 0), (1, 0), (0, 1), (1, 1)]
    """
    shape = shape_of(shape)
    return (idx2crd(index, shape) for index in range(product(shape)))
