"""Write the answer: the winners' indices, and their values with the input's own bits."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl

from course_lib.topk.triton_backend.rows import (
    Rows,
    View,
    address,
    band_and_tile,
    band_for,
    index_at,
)
from course_lib.topk.triton_helpers import highest, lowest

TILE = 1024


class Output(NamedTuple):
    """Contiguous buffers or tensors, in which the ranks of one row lie `step` elements apart."""

    elements: Any  # not "values", which means something else on a tuple inside a kernel
    indices: Any
    step: int


def new_output(rows: Rows, k: int) -> Output:
    schedule = rows.schedule
    _, _, _, _, step, *_ = schedule.planned
    shape = tuple(k if axis == schedule.dim else n for axis, n in enumerate(schedule.input.shape))
    return Output(schedule.new(shape, schedule.input.dtype), schedule.new(shape, torch.int64), step)


@triton.jit
def value_of(keys: tl.tensor, element: tl.tensor, mask: tl.tensor, view: View) -> tl.tensor:
    """Undo `order_key`. A key forgets a zero's sign and a NaN's bits, so only those are reread."""
    VALUE: tl.constexpr = element.dtype.element_ty
    bits = keys if view.LARGEST else keys ^ -1
    if VALUE.is_floating():
        forgotten = mask & ((bits == 0) | (bits == highest(VALUE)))
        bits = tl.where(bits < 0, -bits | lowest(VALUE), bits)
        reread = tl.load(element, forgotten).to(keys.dtype, bitcast=True)
        bits = tl.where(forgotten, reread, bits)
    elif VALUE.is_int_unsigned():
        bits ^= lowest(VALUE)
    return bits.to(VALUE, bitcast=True)


@triton.jit
def offset_of(out: Output, k: tl.tensor, row: tl.tensor, rank: tl.tensor) -> tl.tensor:
    return (row // out.step * k + rank) * out.step + row % out.step


@triton.jit
def write_ranked(
    data: tl.tensor, view: View, k: tl.tensor, out: Output,
    row: tl.tensor, rank: tl.tensor, index: tl.tensor, mask: tl.tensor, keys: tl.tensor = None,
) -> None:  # fmt: skip
    """Report element `index` of `row` at `rank`. Passing its key saves a scattered load."""
    element = address(data, view, row, index)
    value = tl.load(element, mask) if keys is None else value_of(keys, element, mask, view)
    offset = offset_of(out, k, row, rank)
    tl.store(out.elements + offset, value, mask)
    tl.store(out.indices + offset, index, mask)


@triton.jit(do_not_specialize=["rows", "k"])
def copy_kernel(
    data: tl.const, view: View, rows: tl.tensor, k: tl.tensor, out: Output,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    row, rank, inside = band_and_tile(view, rows, k, ROWS, TILE)
    write_ranked(data, view, k, out, row, rank, index_at(view, k, row, rank), inside)


def write_in_order(rows: Rows, k: int, out: Output) -> None:
    """Report the first k positions of each row, as they stand."""
    rows.launch_in_bands(copy_kernel, k, out, band=band_for(out.step), size=TILE)
