"""Sorting a great many winners: write their keys, and hand those to PyTorch's radix sort.

Merging passes over memory once for each doubling of the runs. A radix sort passes over it once for
each byte of the key, however long the row is.
"""

from __future__ import annotations

import torch
import triton
import triton.language as tl
from torch import Tensor

from course_lib.topk.triton_backend.output import Output, write_ranked
from course_lib.topk.triton_backend.rows import (
    Rows,
    View,
    band_and_tile,
    band_for,
    index_at,
    load_keys,
)

TILE = 1024
MERGED_UP_TO = {1: 2**16, 2: 2**17, 4: 2**18, 8: 2**19}  # positions, for each size of key
LONGEST_ROW = 2**31 - 1  # that `torch.sort` takes


@triton.jit(do_not_specialize=["rows", "length", "k"])
def keys_kernel(
    data: tl.const, view: View, rows: tl.tensor, length: tl.tensor, k: tl.tensor, keys: tl.tensor,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    row, position, inside = band_and_tile(view, rows, length, ROWS, TILE)
    found = load_keys(data, view, row, index_at(view, k, row, position))
    tl.store(keys + row * length + position, found, inside)


def sort(keys: Tensor, ranked: Tensor, positions: Tensor) -> None:
    """Stable, so that a tie goes to the lower position, which holds the lower index."""
    torch.sort(keys, stable=True, descending=True, out=(ranked, positions))


@triton.jit(do_not_specialize=["rows", "k", "length"])
def gather_kernel(
    data: tl.const, view: View, rows: tl.tensor, k: tl.tensor, length: tl.tensor,
    ranked: tl.tensor, positions: tl.tensor, out: Output, ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    row, rank, wins = band_and_tile(view, rows, k, ROWS, TILE)
    place = row * length + rank
    index = index_at(view, k, row, tl.load(positions + place, wins, 0).to(view.INDEX))
    write_ranked(data, view, k, out, row, rank, index, wins, tl.load(ranked + place, wins))


def pays(rows: Rows) -> bool:
    """Whether this is faster than merging."""
    return MERGED_UP_TO[rows.key_dtype.itemsize] < rows.length <= LONGEST_ROW


def write_sorted(rows: Rows, k: int, out: Output) -> None:
    """Report the k best of each row, best first."""
    length = rows.length
    keys, ranked = (rows.scratch(length, rows.key_dtype) for _ in range(2))
    positions = rows.scratch(length, torch.int64)
    reading, writing = band_for(rows.side_by_side), band_for(out.step)
    rows.launch_in_bands(keys_kernel, length, k, keys, band=reading, size=TILE)
    rows.schedule.call(sort, keys, ranked, positions)
    rows.launch_in_bands(gather_kernel, k, length, ranked, positions, out, band=writing, size=TILE)
