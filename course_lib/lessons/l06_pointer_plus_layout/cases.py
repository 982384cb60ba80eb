"""What the checks of lesson 06 try, and how they tell a right answer."""

import gc
import weakref
from collections.abc import Iterator
from typing import Any

from course_lib.lessons.shared.tensor_cases import (
    Watched,
    a_tensor,
    flat_layouts,
    or_refusal,
    scrambled,
)
from course_lib.teaching.checking.runner import Failed
from course_lib.tensor import Layout, Ptr, Tensor


def pointer_trials() -> Iterator[tuple[str, int, int, int]]:
    """Every offset near both ends, of memories that may end in half an element."""
    for code, nbytes in (("h", 6), ("h", 7), ("B", 3), ("i", 18), ("q", 24)):
        for step in (0, 1, 2, -1, 5):
            for offset in (0, 1, -1, 2, 3, -2, -4):
                yield code, nbytes, step, offset


def drive_pointer(kind: Any, code: str, nbytes: int, step: int, offset: int) -> dict[str, Any]:
    p = kind(bytearray(nbytes), code)
    q = p + step
    if not isinstance(q, kind):
        raise Failed(f"`p + {step}` should be a BytePointer, not {q!r:.60}.", kind="no pointer")
    located = or_refusal(q.locate, offset)
    return {"q.address": q.address, "p.address": p.address, "q.locate(offset)": located}


def subscripts() -> Any:
    from hypothesis import strategies as st

    def with_coord(layout: Any) -> Any:
        coord = st.tuples(*(st.integers(0, n - 1) | st.none() for n in layout[0]))
        return st.tuples(st.just(layout[0]), st.just(layout[1]), coord)

    return flat_layouts(range(-5, 9)).flatmap(with_coord)


def subscript(kind: Any, shape: Any, stride: Any, coord: Any) -> Any:
    pointer = scrambled(160) + 60
    result = kind(pointer, shape, stride)[coord]
    if not isinstance(result, kind):
        return result
    if not isinstance(result.pointer, Ptr) or result.pointer.base is not pointer.base:
        raise Failed("A slice is a view: its pointer leads into the same storage.", kind="copied")
    moved = (result.pointer.address - pointer.address) // pointer.itemsize
    return {"moved by": moved, "shape": tuple(result.shape), "stride": tuple(result.stride)}


def allocation(function: Any, shape: Any, stride: Any) -> dict[str, Any]:
    tensor = a_tensor(function(shape, stride))
    return {"layout": tensor.layout, "offsets in the storage": tensor.accessor.reach}


def flips() -> Any:
    from hypothesis import strategies as st

    return flat_layouts(range(-5, 9)).flatmap(
        lambda layout: st.tuples(*map(st.just, layout), st.integers(0, len(layout[0]) - 1))
    )


def flipped(function: Any, shape: Any, stride: Any, mode: int) -> dict[str, Any]:
    watched = Watched(scrambled(260) + 110)
    tensor = Tensor(watched, Layout(shape, stride))
    result = a_tensor(function(tensor, mode))
    if tensor != Tensor(watched, Layout(shape, stride)):
        raise Failed("Your code changed the tensor that it was given.", kind="changed")
    return {"reads": len(watched.reads), "elements": result.tolist()}


NUMPY_VIEWS = {
    "x": lambda x: x,
    "x[1]": lambda x: x[1],
    "x.T": lambda x: x.T,
    "x[1:, ::2]": lambda x: x[1:, ::2],
    "x[::-1, 3]": lambda x: x[::-1, 3],
}


def wrapped(function: Any, view: str, dtype: str) -> dict[str, Any]:
    import numpy as np

    x = np.random.default_rng(0).permutation(15).reshape(3, 5).astype(dtype)
    values, alive = NUMPY_VIEWS[view](x), weakref.ref(x)
    tensor, address = a_tensor(function(values)), values.ctypes.data
    if tensor.accessor.address != address:
        raise Failed("The tensor does not point at the array's own memory.", kind="copied")
    stride = tuple(step // values.itemsize for step in values.strides)
    if tensor.layout != Layout(values.shape, stride):
        return {"layout": tensor.layout}  # reading through it could go anywhere
    del x, values
    gc.collect(0)
    if alive() is None:
        raise Failed("Once the caller drops the array it is freed, under the tensor.", kind="freed")
    return {"layout": tensor.layout, "elements": tensor.tolist()}
