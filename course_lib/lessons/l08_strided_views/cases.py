"""What the checks of lesson 08 try, and how they tell a right answer."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from course_lib.lessons.shared.tensor_cases import (
    a_tensor,
    contents,
    flat_layouts,
    or_refusal,
    scrambled,
)
from course_lib.teaching.checking.runner import Failed
from course_lib.tensor import Layout, Tensor, as_strided, storage_offset
from course_lib.tensor.windows import check_window, last_offset


def signals() -> Iterator[tuple[int, int, int, int, int]]:
    for start, step, length in itertools.product((0, 3), (1, 2, 5), (3, 4, 7)):
        for width, hop in ((2, 1), (3, 2), (1, 3), (length, 1)):
            yield length, step, start, width, hop


def windows_of(function: Any, length: int, step: int, start: int, width: int, hop: int) -> Any:
    pointer = scrambled(60) + start
    result = a_tensor(function(Tensor(pointer, Layout((length,), (step,))), width, hop))
    if getattr(result.accessor, "base", None) is not pointer.base:
        raise Failed("Return a view of the same storage, not a copy.", kind="copied")
    return result.tolist()


def bounds_trials() -> Any:
    """Storages that end within a step of the window, where a slip of one shows."""
    from hypothesis import strategies as st

    def near_the_end(layout: Any, offset: int, slack: int) -> tuple[Any, ...]:
        return *layout, offset, max(0, offset + last_offset(*layout) + slack)

    layouts = flat_layouts(range(-1, 7), range(4), smallest=0)
    return st.builds(near_the_end, layouts, st.integers(-1, 6), st.integers(-1, 2))


def verdict(function: Any, sizes: Any, strides: Any, offset: int, length: int) -> str:
    return or_refusal(function, sizes, strides, offset, length) or "accepted"


def port(flaw: str) -> Callable[..., Tensor]:
    """An `as_strided` with one flaw in it."""

    def candidate(t: Tensor, size: Any, stride: Any, storage_offset: int | None = None) -> Tensor:
        current, length = -t.accessor.reach.start, len(t.accessor.reach)
        start = current if storage_offset is None else storage_offset
        if flaw == "adds the offset to the view's own":
            start = current + (storage_offset or 0)
        elif flaw == "starts at 0 when given no offset":
            start = storage_offset or 0
        elif flaw == "takes an offset of 0 for none":
            start = storage_offset or current
        elif flaw == "refuses the storage's last element":
            length -= 1
        elif flaw == "accepts one element past the storage":
            length += 1
        if flaw == "refuses an empty window that starts outside" and start >= length:
            raise IndexError(f"the storage has no element {start}")
        lenient = flaw == "accepts a negative stride"
        checked = max(start, 0) if flaw == "accepts a negative offset" else start
        check_window(size, [max(d, 0) for d in stride] if lenient else stride, checked, length)
        return Tensor(t.accessor + (start - current), Layout(tuple(size), tuple(stride)))

    return candidate


def restridings() -> Iterator[tuple[int, list[Any]]]:
    calls = [
        ((2,), (1,), None),
        ((2,), (3,), 1),
        ((2, 2), (1, 4), 0),
        ((3,), (4,), 5),
        ((1,), (1,), 11),
    ]
    for count, start in itertools.product((1, 2), (0, 4)):
        for sequence in itertools.product(calls, repeat=count):
            yield start, list(sequence)


def after_each_call(function: Any, start: int, calls: list[Any]) -> list[Any]:
    t, states = Tensor(scrambled(12) + start, Layout((3,), (1,))), []
    for call in calls:
        result = or_refusal(function, t, *call)
        if not isinstance(result, str) and result is not t:
            raise Failed("An in-place call changes `t` and returns `t` itself.", kind="another")
        states.append(f"{'refused; ' * isinstance(result, str)}{t.layout} from {storage_offset(t)}")
    return states


def scatters() -> Iterator[tuple[Any, ...]]:
    views = [((10,), (1,), 0), ((4,), (1,), 3), ((3,), (3,), 1), ((2, 3), (1, 2), 2)]
    windows = [((2,), (1,), None), ((2,), (3,), 1), ((2, 2), (4, 1), 0), ((2, 2), (1, 1), None)]
    for view, window in itertools.product(views, [*windows, ((3,), (0,), 2), ((2,), (5,), 5)]):
        yield view, window, window[0]
    yield views[0], ((2, 3), (3, 1), 0), (3, 2)


def scattered(function: Any, view: Any, window: Any, src_shape: Any) -> Any:
    pointer = scrambled(10)
    before, t = contents(pointer), as_strided(Tensor(pointer, Layout(10)), *view)
    result = or_refusal(function, t, Tensor(scrambled(200, 1), Layout(src_shape)), *window)
    if contents(pointer) != before:
        raise Failed("The input's storage was written. Scatter works on a copy.", kind="changed")
    return result if isinstance(result, str) else a_tensor(result).tolist()
