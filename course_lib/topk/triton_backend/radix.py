"""Radix select for a row that fits one block's registers: find the k-th key, keep what reaches it.

With the row in registers a pass costs no memory traffic, so the digit is a single bit and its
histogram a single count. `radix_blocks` takes longer rows, a byte at a time.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.integers import next_power_of_2
from course_lib.topk.triton_backend.output import Output, offset_of
from course_lib.topk.triton_backend.rows import Rows, View, address, index_at, load_keys
from course_lib.topk.triton_backend.schedule import Buffer, Grid
from course_lib.topk.triton_helpers import compact, find_threshold, store_best

LONGEST_ROW = 16384
PER_THREAD = 16


@triton.jit(do_not_specialize=["k"])
def select_kernel(
    data: tl.const, view: View, k: tl.tensor, winners: tl.tensor, N: tl.constexpr
) -> None:
    row = tl.program_id(0).to(tl.int64)
    # With 16 neighbours to a thread, the store would take more shared memory than most cards have.
    index = index_at(view, k, row, tl.max_contiguous(tl.arange(0, N), 8))
    store_best(load_keys(data, view, row, index), index, k, winners + row * k)


@triton.jit(do_not_specialize=["k"])
def report_kernel(data: tl.const, view: View, k: tl.tensor, out: Output, N: tl.constexpr) -> None:
    """Select, and write the winners where they need no sorting: one launch instead of two."""
    row = tl.program_id(0).to(tl.int64)
    index = index_at(view, k, row, tl.arange(0, N))
    keys = load_keys(data, view, row, index)
    threshold = find_threshold(keys, k)
    wins, slot = compact(keys, threshold, k - tl.sum((keys > threshold).to(tl.int32)))
    tl.store(out.indices + offset_of(out, k, row, slot), index, wins)
    tl.debug_barrier()  # threads now read what other threads stored
    first = 0
    while first < k:  # a few values at a time: addresses for all N would not fit the registers
        rank = first + tl.arange(0, N // 8)
        offset = offset_of(out, k, row, rank)
        winner = tl.load(out.indices + offset, rank < k, 0)
        tl.store(out.elements + offset, tl.load(address(data, view, row, winner)), rank < k)
        first += N // 8


def width_for(rows: Rows) -> int:
    return max(256, next_power_of_2(rows.length))


def warps_for(width: int) -> int:
    return min(16, max(1, width // (32 * PER_THREAD)))


def find_and_store(rows: Rows, k: int, winners: Buffer | None, out: Output | None) -> None:
    """The same as in `radix_blocks`, for rows of at most LONGEST_ROW positions."""
    kernel, target = (select_kernel, winners) if out is None else (report_kernel, out)
    width = width_for(rows)
    rows.launch(kernel, Grid(), k, target, width, warps=warps_for(width))
