"""Lesson 18's calls that go inside the library, to time its parts."""

from collections.abc import Callable

from torch import Tensor

from course_lib.topk import dispatch


def prepare(input: Tensor, k: int) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """A new launcher for `topk(input, k)`. It chooses its kernel when it is first called."""
    return dispatch.prepare(input, k, -1, True, True, None)
