"""The prologue of `topk_varlen`: each row is only a window of the matrix's row.

A kernel that is not compiled for windows gets `None` in their place, and none of this code.
"""

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import AddressSpace, Int32, Int64

from ...formats import Order
from ..variants import Varlen
from .rows import Answer, write

INTEGERS = {4: Int32, 8: Int64}  # by their bytes


class Windows(NamedTuple):
    starts: cute.Pointer | None  # None if every window starts at column 0
    lengths: cute.Pointer


def windows_at(starts: Int64, lengths: Int64, varlen: Varlen | None) -> Windows | None:
    if varlen is None:
        return None
    dtype = INTEGERS[varlen.length_size]
    starts, lengths = (cute.make_ptr(dtype, at, AddressSpace.gmem) for at in (starts, lengths))
    return Windows(starts if varlen.has_starts else None, lengths)


def index_type(varlen: Varlen | None) -> Any:
    return Int64 if varlen is None else INTEGERS[varlen.index_size]


def clamp(number: Int32 | Int64, most: Int32) -> Int32:
    return Int32(cutlass.max(cutlass.min(number, type(number)(most)), 0))


@cute.jit
def scores_of(mX: cute.Tensor, windows: Any, number: Int32) -> cute.Tensor:
    """Row `number`, cut to its place in `windows`, if any. They are input too: wait for them."""
    gX = mX[number, None]
    if cutlass.const_expr(windows is not None):
        start, length = Int32(0), windows.lengths[number]
        if cutlass.const_expr(windows.starts is not None):
            start = clamp(windows.starts[number], cute.size(gX))
        gX = cute.make_tensor(gX.iterator + start, clamp(length, cute.size(gX) - start))
    return gX


def write_padding(answer: Answer, place: Int32, order: Order) -> None:
    """For a place that a short row cannot fill."""
    write(answer, place, Int32(order.last_number), Int32(-1))
