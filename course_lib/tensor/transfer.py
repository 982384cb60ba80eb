"""Moving a tensor's elements to and from a list, as fast as the standard library allows.

A Python statement takes about a hundred times as long as moving one element. So, like a GPU
kernel that prefers one wide load to many narrow ones, we look in the layout for its longest mode
and move each run along it with a single strided slice.
"""

from collections.abc import Iterator
from typing import Any

from course_lib.layout import (
    Layout,
    LayoutError,
    coalesce,
    is_injective,
    offset_range,
    offsets,
    prefix_product,
    size,
)
from course_lib.tensor.dtypes import decode, encode
from course_lib.tensor.pointer import Array, Ptr
from course_lib.tensor.tensor import Tensor, listed_offsets, require_listable, writable_accessor

_WORDS: dict[int, Any] = {1: "B", 2: "H", 4: "I", 8: "Q"}
_SHORTEST_RUN = 8  # below this, making a slice costs more than it saves


def in_plain_memory(tensor: Tensor) -> bool:
    """Whether the elements can be moved as words, with no accessor that wants to see each one."""
    return type(tensor.accessor) in (Ptr, Array) and tensor.accessor.itemsize in _WORDS


def read_values(tensor: Tensor) -> list[Any]:
    """Every element, in 1-D order."""
    if in_plain_memory(tensor):
        return decode(gather(tensor), tensor.accessor.dtype)
    return [tensor.accessor[offset] for offset in listed_offsets(tensor)]


def write_values(values: list[Any], tensor: Tensor) -> None:
    """Store every element, in 1-D order."""
    if in_plain_memory(tensor):
        scatter(encode(values, tensor.accessor.dtype), tensor)
    else:
        accessor = writable_accessor(tensor)
        for offset, value in zip(listed_offsets(tensor), values, strict=True):
            accessor[offset] = value


def gather(tensor: Tensor) -> memoryview:
    """The elements' bits, packed in 1-D order."""
    storage, origin = words(tensor, write=False)
    if size(tensor) > len(storage):  # a broadcast, which may be far larger than any memory
        require_listable(tensor)
    packed = memoryview(bytearray(size(tensor) * storage.itemsize)).cast(_WORDS[storage.itemsize])
    for here, there in _pieces(tensor.layout, origin, any_order=True):
        packed[here] = storage[there]
    return packed


def scatter(packed: memoryview, tensor: Tensor) -> None:
    """`gather` undone. Where several coordinates share an element, the last one's value stays."""
    storage, origin = words(tensor, write=True)
    packed = packed.cast("B").cast(_WORDS[storage.itemsize])
    for here, there in _pieces(tensor.layout, origin, any_order=not overlaps(tensor)):
        storage[there] = packed[here]


def overlaps(tensor: Tensor) -> bool:
    """Whether two coordinates share an element."""
    try:
        return not is_injective(tensor)
    except LayoutError:  # strides too tangled to decide from the modes alone
        return len(set(listed_offsets(tensor))) < size(tensor)


def words(tensor: Tensor, *, write: bool) -> tuple[memoryview, int]:
    """The storage that a tensor spans as unsigned words, and which of them is at offset 0.

    This is the one bounds check, so a tensor that leaves its storage fails before any write.
    """
    reached, pointer = offset_range(tensor), tensor.accessor
    try:
        raw = pointer.window(reached, write=write)
    except IndexError as error:
        raise IndexError(f"layout {tensor.layout} does not fit: {error}") from None
    return raw.cast(_WORDS[pointer.itemsize]), -reached.start


def _pieces(layout: Any, origin: int, *, any_order: bool) -> Iterator[tuple[Any, Any]]:
    """Pairs of (1-D index, place in the storage): slices if there are long runs, else numbers."""
    modes = list(coalesce(layout).flat_modes) if isinstance(layout, Layout) else []
    moving = [mode for mode, (extent, step) in enumerate(modes) if step and extent >= _SHORTEST_RUN]
    if not moving or not any_order:
        return enumerate([origin + offset for offset in listed_offsets(layout)])
    extents, steps = map(list, zip(*modes, strict=True))
    jumps = list(prefix_product(tuple(extents)))
    longest = max(moving, key=extents.__getitem__)
    length, step, jump = extents.pop(longest), steps.pop(longest), jumps.pop(longest)
    indices, starts = (offsets(Layout(tuple(extents), tuple(s))) for s in (jumps, steps))
    return (
        (_run(index, jump, length), _run(origin + start, step, length))
        for index, start in zip(indices, starts, strict=True)
    )


def _run(start: int, step: int, length: int) -> slice:
    stop = start + length * step
    return slice(start, stop if stop >= 0 else None, step)  # a negative stop would wrap around
