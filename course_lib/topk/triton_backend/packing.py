"""Copying strided rows into contiguous ones, before many passes are made over them.

Memory is read in sectors of 32 bytes. Along `dim=0` a sector holds one element each of several
rows, so a block that reads one row wastes most of it, in every pass. A block here reads many rows.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_backend.rows import Rows, View, address, row_and_part

ROWS = 16
TILE = 256


@triton.jit(do_not_specialize=["rows"])
def pack_kernel(
    data: tl.const, view: View, rows: tl.tensor, packed: tl.tensor,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    band, part = row_and_part(view, tl.cdiv(rows, ROWS))
    row = band * ROWS + tl.arange(0, ROWS)[:, None]
    index = part * TILE + tl.arange(0, TILE)[None, :]
    inside = (row < rows) & (index < view.n)
    elements = tl.load(address(data, view, row, index), inside)
    tl.store(packed + row * view.n + index, elements, inside)


def packed(rows: Rows) -> Rows:
    """The same whole rows, one after another in scratch memory."""
    copy = rows.scratch(rows.n, rows.buffer.dtype)
    programs = triton.cdiv(rows.count, ROWS) * triton.cdiv(rows.n, TILE)
    rows.launch(pack_kernel, programs, rows.count, copy, ROWS, TILE, warps=4)
    return Rows(rows.schedule, copy, dim=1, largest=rows.largest)
