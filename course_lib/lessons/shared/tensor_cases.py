"""What the checks of lessons 06 to 09 share: irregular storage, and watching what touches it."""

import array
import random
from collections.abc import Callable
from typing import Any

from course_lib.teaching.checking.runner import Failed
from course_lib.tensor import MutableAccessor, Ptr, Tensor


def scrambled(length: int, seed: int = 0) -> Ptr:
    """Storage that holds `length` different numbers, in no order that a formula could guess."""
    return Ptr(array.array("q", random.Random(seed).sample(range(10, length + 100), length)))


def contents(pointer: Ptr) -> list[Any]:
    """A pointer's whole storage."""
    return [pointer[offset] for offset in pointer.reach or ()]


def flat_layouts(strides: range, ranks: range = range(1, 4), smallest: int = 1) -> Any:
    """A hypothesis strategy of (shape, stride) pairs with no nesting."""
    from hypothesis import strategies as st

    mode = st.tuples(st.integers(smallest, 4), st.integers(strides[0], strides[-1]))
    modes = st.lists(mode, min_size=ranks[0], max_size=ranks[-1])
    return modes.map(lambda pairs: (tuple(n for n, _ in pairs), tuple(d for _, d in pairs)))


def or_refusal(call: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a call, or the name of the error with which it refused."""
    try:
        return call(*arguments)
    except IndexError:
        return "IndexError"
    except ValueError:
        return "ValueError"


def a_tensor(result: Any) -> Tensor:
    """`result`, if it is a tensor."""
    if not isinstance(result, Tensor):
        raise Failed(f"Return a Tensor, not {result!r:.60}.", kind="no tensor")
    return result


class Watched(MutableAccessor):
    """A pointer that notes the address of each read, as do all the pointers made from it."""

    def __init__(self, pointer: Ptr, reads: list[int] | None = None) -> None:
        self._pointer, self.reads = pointer, [] if reads is None else reads

    def __add__(self, offset: int) -> "Watched":
        return Watched(self._pointer + offset, self.reads)

    def __sub__(self, offset: int) -> "Watched":
        return self + -offset

    def __getitem__(self, offset: int) -> Any:
        self.reads.append((self._pointer + offset).address)
        return self._pointer[offset]

    def __setitem__(self, offset: int, value: Any) -> None:
        self._pointer[offset] = value
