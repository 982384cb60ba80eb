"""Copying strided rows into contiguous ones, before many passes are made over them.

Memory is read in sectors of 32 bytes. Along `dim=0` a sector holds one element each of several
rows, so a block that reads one row wastes most of it, in every pass. A block here reads many rows.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_backend.rows import Rows, View, address, band_and_tile, band_for

TILE = 4096


@triton.jit(do_not_specialize=["rows"])
def pack_kernel(
    data: tl.const, view: View, rows: tl.tensor, n: tl.tensor, packed: tl.tensor,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    row, index, inside = band_and_tile(view, rows, n, ROWS, TILE)
    tl.store(packed + row * n + index, tl.load(address(data, view, row, index), inside), inside)


def packed(rows: Rows) -> Rows:
    """The same whole rows, one after another in scratch memory."""
    copy = rows.scratch(rows.n, rows.buffer.dtype)
    rows.launch_in_bands(pack_kernel, rows.n, copy, band=band_for(rows.side_by_side), size=TILE)
    return rows.moved_to(copy, rows.largest)
