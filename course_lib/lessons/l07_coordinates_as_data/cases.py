"""What the checks of lesson 07 try, and how they tell a right answer."""

import itertools
from collections.abc import Iterator
from typing import Any

from course_lib.lessons.shared.tensor_cases import (
    Watched,
    a_tensor,
    contents,
    or_refusal,
    scrambled,
)
from course_lib.teaching.checking.runner import Failed
from course_lib.tensor import (
    ArithTuple,
    ImplicitAccessor,
    Layout,
    Ptr,
    Tensor,
    as_tuple,
    cosize,
    offsets,
    size,
)


def moves() -> Any:
    from hypothesis import strategies as st

    numbers = st.integers(-20, 20)
    pairs = st.tuples(numbers, numbers)
    return st.tuples(numbers, numbers, numbers) | st.tuples(pairs, pairs, pairs)


def move_and_read(kind: Any, origin: Any, step: Any, offset: Any) -> dict[str, Any]:
    origin, step, offset = (
        ArithTuple(x) if isinstance(x, tuple) else x for x in (origin, step, offset)
    )
    a = kind(origin)
    moved = a + step
    if not isinstance(moved, kind):
        raise Failed(f"`a + step` should be an accessor, not {moved!r:.60}.", kind="no accessor")
    return {"(a + step)[offset]": as_tuple(moved[offset]), "a[offset]": as_tuple(a[offset])}


def all_coordinates(function: Any, shape: tuple[int, ...]) -> list[Any]:
    tensor = a_tensor(function(shape))
    if tensor.shape != shape:
        raise Failed(f"Your tensor has shape {tensor.shape}.", kind="shape")
    if not isinstance(tensor.accessor, ImplicitAccessor):
        raise Failed(
            "Let the strides add up the coordinate, behind a plain ImplicitAccessor. A coordinate "
            "that is stored, or worked out from an offset, wraps round at the edge.",
            kind="not implicit",
        )
    return [as_tuple(coord) for coord in tensor]


def tiles() -> Iterator[tuple[Any, ...]]:
    """Every tile of matrices that are column-major, row-major and padded."""
    for shape, tile in (
        ((2, 2), (2, 2)),
        ((3, 2), (2, 2)),
        ((2, 4), (2, 3)),
        ((5, 7), (3, 4)),
        ((2, 3), (4, 5)),
    ):
        rows, columns = shape
        for stride in ((1, rows), (columns, 1), (2, 2 * rows + 3)):
            counts = [range(-(-n // t)) for n, t in zip(shape, tile, strict=True)]
            for which in itertools.product(*counts):
                yield Layout(shape, stride), tile, which


def loaded(function: Any, layout: Layout, tile_shape: Any, which: Any) -> Any:
    watched, fill = Watched(scrambled(200)), -sum(which) - 1
    values = function(Tensor(watched, layout), tile_shape, which, fill)
    if isinstance(values, list) and len(watched.reads) > len(values) - values.count(fill):
        message = "Your code reads an element outside the matrix, although it drops the value."
        raise Failed(f"{message} At the end of the storage that read would fail.", kind="stray")
    return values


def stored(function: Any, layout: Layout, tile_shape: Any, which: Any) -> list[int]:
    pointer = Ptr(memoryview(bytearray(8 * (cosize(layout) + 40))).cast("q"))
    function(contents(scrambled(size(tile_shape))), Tensor(pointer, layout), tile_shape, which)
    storage = contents(pointer)
    while len(storage) > cosize(layout) and storage[-1] == 0:  # hide the untouched guard band
        storage.pop()
    return storage


def copies() -> Iterator[tuple[Layout, Layout, int]]:
    """`dst` starts `gap` elements after `src` in one storage, so a small gap makes them overlap."""
    six = [
        Layout(6),
        Layout((2, 3), (3, 1)),
        Layout((3, 2), (0, 4)),
        Layout(((3, 1), 2), ((4, 9), 1)),
    ]
    for gap in (20, 1, 0, -2):
        yield from itertools.product(six, [six[0], six[1], six[3]], [gap])
    yield from [(Layout(4), Layout(6), 20), (Layout(6), Layout((2, 2)), 20)]


def copied(function: Any, src: Layout, dst: Layout, gap: int) -> dict[str, Any]:
    pointer = scrambled(34) + 2
    outcome = or_refusal(function, Tensor(pointer, src), Tensor(pointer + gap, dst))
    own, before = [gap + offset for offset in offsets(dst)], scrambled(34) + 2
    if any(pointer[at] != before[at] for at in pointer.reach or () if at not in own):
        raise Failed("Your code changed an element that is not in `dst`.", kind="stray")
    refusal = {"raised": outcome} if isinstance(outcome, str) else {}
    return refusal | {"dst": [pointer[at] for at in own]}


def describe_copy(src: Layout, dst: Layout, gap: int) -> str:
    values = list(Tensor(scrambled(34) + 2, src))
    return f"src is {src} at p, and holds {values}; dst is {dst} at p + {gap}"


def products() -> Iterator[tuple[Layout, Layout, Layout]]:
    for M, N, K in ((1, 1, 1), (2, 1, 1), (2, 3, 1), (2, 2, 2), (3, 2, 4), (5, 4, 3)):
        yield Layout((M, K)), Layout((N, K), (K + 1, 1)), Layout((M, N), (N, 1))
    yield Layout(((2, 2), (3, 2)), ((1, 7), (2, 20))), Layout((3, 6)), Layout((4, 3))


def multiplied(function: Any, A: Layout, B: Layout, C: Layout) -> dict[str, Any]:
    a, b, c = Watched(scrambled(40, 1)), Watched(scrambled(40, 2)), Tensor(scrambled(40, 3), C)
    function(Tensor(a, A), Tensor(b, B), c)
    return {"C": c.tolist(), "reads": len(a.reads) + len(b.reads)}
