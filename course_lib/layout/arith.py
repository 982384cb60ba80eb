"""Strides that step through coordinates instead of memory.

With integer strides a layout adds up an offset. With the strides `E(0)` and `E(1)` the very same
sum adds up a coordinate: `i * E(0) + j * E(1)` is `(i, j)`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from numbers import Integral
from typing import Any, SupportsIndex

from course_lib.layout.errors import DEEPEST, TOO_DEEP, LayoutError

Path = tuple[int, ...]
"""A position in a nested tuple: `(1, 0)` stands for `x[1][0]`, and `()` for `x` itself."""


class ArithTuple:
    """A nested tuple of integers that adds and scales entry by entry.

    Missing entries count as zero, so `ArithTuple(3)` equals `(3, 0)`. No hash could agree with
    both of those tuples, so there is none: use `as_tuple` to get a dictionary key.

    >>> ArithTuple(1, 2) + (10, 20)
    (11, 22)
    >>> 3 * E(0) + 5 * E(1) == (3, 5)
    True
    """

    __slots__ = ("_entries",)
    _entries: tuple[Any, ...]
    __array_ufunc__ = None  # a NumPy integer must not turn this into an array

    def __init__(self, *entries: Any) -> None:
        if len(entries) == 1 and isinstance(entries[0], _SEQUENCES):
            entries = tuple(entries[0])
        self._entries = tuple(
            ArithTuple(entry) if isinstance(entry, _SEQUENCES) else operator.index(entry)
            for entry in entries
        )

    @classmethod
    def _of(cls, entries: Sequence[Any]) -> ArithTuple:
        made = cls.__new__(cls)
        made._entries = tuple(entries)
        return made

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __getitem__(self, position: int) -> Any:
        return self._entries[position]

    def __add__(self, other: Any) -> ArithTuple:
        if isinstance(other, tuple | list):
            other = ArithTuple(other)
        if isinstance(other, ArithTuple):
            pairs = zip_longest(self._entries, other._entries, fillvalue=0)
            return ArithTuple._of([a + b for a, b in pairs])
        if not isinstance(other, Integral):
            return NotImplemented
        if other != 0:
            raise LayoutError(f"cannot add the offset {other} to the coordinate {as_tuple(self)}")
        return ArithTuple._of(self._entries)

    __radd__ = __add__

    def __mul__(self, factor: SupportsIndex) -> ArithTuple:
        scale = operator.index(factor)
        return self._of([entry * scale for entry in self._entries])

    __rmul__ = __mul__

    def __neg__(self) -> ArithTuple:
        return self * -1

    def __sub__(self, other: Any) -> ArithTuple:
        return -(-self + other)

    def __rsub__(self, other: Any) -> ArithTuple:
        return -self + other

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _SEQUENCES):
            return all(a == b or _both_zero(a, b) for a, b in zip_longest(self, other, fillvalue=0))
        if isinstance(other, Integral):
            return other == 0 and not terms(self)
        return NotImplemented

    def __lt__(self, other: Any) -> bool:
        """Coordinates are ordered like their 1-D indices: the last entry matters most."""
        difference = terms(self - other)
        return bool(difference) and difference[-1][0] < 0

    def __gt__(self, other: Any) -> bool:
        return self != other and not self < other

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def __repr__(self) -> str:
        return repr(as_tuple(self))


class _Basis(ArithTuple):
    """A multiple of one `E(...)`, which prints in CuTe's notation for strides."""

    __slots__ = ()

    def __repr__(self) -> str:
        return stride_text(self)


_SEQUENCES = (tuple, list, ArithTuple)


def _both_zero(a: Any, b: Any) -> bool:
    return a == 0 and isinstance(b, tuple | list) and ArithTuple._of(()) == b


def ScaledBasis(value: int, path: Sequence[int] = ()) -> Any:
    """`value * E(*path)`."""
    result: Any = value
    for position in reversed(path):
        if position < 0:
            raise LayoutError(f"the axes of a basis stride cannot be negative, got {tuple(path)}")
        result = _Basis._of([0] * position + [result])
    return result


def E(*path: int) -> Any:
    """The stride that takes one step along an axis of a coordinate.

    >>> E(1), E(1) == (0, 1), E(1, 0) == (0, (1, 0))
    (1@1, True, True)
    """
    return ScaledBasis(1, path)


def terms(stride: Any, path: Path = ()) -> list[tuple[int, Path]]:
    """The non-zero entries of a stride, each with its position.

    >>> terms(3 * E(0) + 5 * E(1, 2))
    [(3, (0,)), (5, (1, 2))]
    """
    if isinstance(stride, ArithTuple):
        return [term for i, entry in enumerate(stride) for term in terms(entry, (*path, i))]
    return [(stride, path)] if stride else []


def stride_text(stride: Any) -> str:
    """A stride as CuTe prints it: `2@1` is two steps along axis 1."""
    parts = ["@".join(map(str, (value, *reversed(path)))) for value, path in terms(stride)]
    return "+".join(parts) or "0"


def as_tuple(value: Any) -> Any:
    """`value` with every `ArithTuple` in it turned into a plain tuple.

    >>> as_tuple(2 * E(0) + 3 * E(1))
    (2, 3)
    """
    return tuple(map(as_tuple, value)) if isinstance(value, _SEQUENCES) else value


def make_basis_like(profile: Any, path: Path = ()) -> Any:
    """One basis stride for each leaf of `profile`, nested like it.

    >>> make_basis_like((4, (2, 3)))
    (1@0, (1@0@1, 1@1@1))
    """
    if isinstance(profile, tuple | list):
        if len(path) == DEEPEST:
            raise LayoutError(TOO_DEEP)
        return tuple(make_basis_like(mode, (*path, i)) for i, mode in enumerate(profile))
    return E(*path)
