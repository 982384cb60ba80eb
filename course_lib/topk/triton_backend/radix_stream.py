"""Radix select with one block to a row, which it rereads from the cache for each byte of the key.

With rows enough to fill the GPU, no block needs another's counts, so one launch makes every pass.
A block holds only a tile, which leaves room for others to work while it waits for memory.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_backend.compaction import HAND, store_winners
from course_lib.topk.triton_backend.counting import count_bytes
from course_lib.topk.triton_backend.output import Output
from course_lib.topk.triton_backend.radix_blocks import (
    has_digits,
    with_digit,
)
from course_lib.topk.triton_backend.rows import FEW_ROWS, Rows, View, index_at, load_keys
from course_lib.topk.triton_backend.schedule import Buffer, Grid
from course_lib.topk.triton_helpers import (
    digit_of,
    key_type,
    lowest,
    pivot_digit,
)

SHORTEST_ROW = 2048  # up to here, `radix` is as quick


@triton.jit(do_not_specialize=["k", "length"])
def stream_kernel(
    data: tl.const, view: View, k: tl.tensor, length: tl.tensor,
    winners: tl.tensor, out: Output, TILE: tl.constexpr,
) -> None:  # fmt: skip
    KEY: tl.constexpr = key_type(data.dtype.element_ty)
    row = tl.program_id(0).to(tl.int64)
    threshold, wanted, matching, place = tl.full((), lowest(KEY), KEY), k, length, 0
    while (place < KEY.primitive_bitwidth // 8) & (matching > wanted):  # else all that match win
        histogram, first = tl.zeros((256,), tl.int32), 0
        while first < length:
            index = index_at(view, k, row, first + tl.arange(0, 2 * TILE))
            keys = load_keys(data, view, row, index)
            histogram += count_bytes(digit_of(keys, place), has_digits(keys, threshold, place))
            first += 2 * TILE
        pivot, wanted = pivot_digit(histogram, wanted)
        matching = tl.sum(tl.where(tl.arange(0, 256) == pivot, histogram, 0))
        threshold = with_digit(threshold, place, pivot)
        place += 1
    zero = 0  # a variable, so that it is no constant
    store_winners(data, view, k, row, zero, length, threshold, wanted, zero, winners, out, TILE)


def pays(rows: Rows) -> bool:
    """Whether this is the quickest selection. Strided rows are too dear to read again and again."""
    if rows.count <= FEW_ROWS:
        longest = 2**14  # beyond it, the idle multiprocessors are worth more launches
    else:  # `radix_blocks` can skip some of a 64-bit key's eight passes
        longest = 2**16 if rows.key_dtype.itemsize < 8 else 2**13
    return rows.step == 1 and SHORTEST_ROW < rows.length <= longest


def warps_for(rows: Rows) -> int:
    return 16 if rows.count <= FEW_ROWS else 8 if rows.length >= 8192 else 4


def find_and_store(rows: Rows, k: int, winners: Buffer | None, out: Output | None) -> None:
    """Store the k best of each row in index order: indices in `winners`, or else in `out`."""
    warps = warps_for(rows)
    tile = 32 * warps * HAND.value
    rows.launch(stream_kernel, Grid(), k, rows.length, winners, out, tile, warps=warps)
