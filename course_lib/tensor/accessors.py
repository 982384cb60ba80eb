"""Accessors: the half of a tensor that turns an offset into a value.

An accessor needs two operations, tied by one law: `(a + i)[j] == a[i + j]`.
Nothing says that it must read memory, and the two in this module do not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class Accessor(ABC):
    """Something to read at an offset, and to move by an offset.

    >>> accessor = ImplicitAccessor(100)
    >>> isinstance(accessor, Accessor), (accessor + 10)[2]
    (True, 112)
    """

    # Python would iterate by reading offsets 0, 1, 2, ... and an accessor may have no end.
    __iter__: Any = None

    @abstractmethod
    def __add__(self, offset: Any) -> "Accessor":
        """The accessor whose offset 0 is this one's `offset`."""

    @abstractmethod
    def __getitem__(self, offset: Any) -> Any:
        """The value at `offset`."""


class MutableAccessor(Accessor):
    """An accessor that can also be written."""

    @abstractmethod
    def __setitem__(self, offset: Any, value: Any) -> None:
        """Store `value` at `offset`."""


@dataclass(frozen=True, repr=False)
class ImplicitAccessor(Accessor):
    """Answers with the place that it was asked about: `a[offset] == a.origin + offset`.

    >>> (ImplicitAccessor(100) + 20)[3]
    123
    """

    origin: Any

    @property
    def base(self) -> Any:
        """Another name for `origin`."""
        return self.origin

    def __add__(self, offset: Any) -> "ImplicitAccessor":
        return ImplicitAccessor(self.origin + offset)

    def __getitem__(self, offset: Any) -> Any:
        return self.origin + offset

    def __repr__(self) -> str:
        return f"ImplicitAccessor({self.origin})"


@dataclass(frozen=True)
class TransformAccessor(Accessor):
    """Applies a function on every read: `TransformAccessor(a, f)[i] == f(a[i])`.

    >>> TransformAccessor(ImplicitAccessor(0), lambda i: i * i)[7]
    49
    """

    accessor: Accessor
    transform: Callable[[Any], Any]

    def __post_init__(self) -> None:
        if not isinstance(self.accessor, Accessor) or not callable(self.transform):
            raise TypeError(
                "TransformAccessor takes an accessor and then a function, "
                f"not {self.accessor!r} and {self.transform!r}"
            )

    def __add__(self, offset: Any) -> "TransformAccessor":
        return TransformAccessor(self.accessor + offset, self.transform)

    def __getitem__(self, offset: Any) -> Any:
        return self.transform(self.accessor[offset])
