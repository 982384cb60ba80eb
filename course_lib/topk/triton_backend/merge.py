"""Merge sort, for more winners than one network holds: sort short runs, and merge them."""

from __future__ import annotations

from typing import NamedTuple

import triton
import triton.language as tl

from course_lib.topk.triton_backend.network import FEW_ELEMENTS, best_indices, warp_holds
from course_lib.topk.triton_backend.output import Output, write_ranked
from course_lib.topk.triton_backend.rows import Rows, View, load_keys, row_and_tile
from course_lib.topk.triton_backend.schedule import Buffer, Grid

TILE = 256  # also the least length of the first runs
RUN_WARPS = 4  # sort a first run where there are many: a longer run saves a pass over memory


class Runs(NamedTuple):
    """Rows of keys, in descending runs, and the index that each key came from."""

    keys: Buffer
    indices: Buffer


@triton.jit(do_not_specialize=["k", "length"])
def runs_kernel(
    data: tl.const, view: View, k: tl.tensor, length: tl.tensor, target: Runs,
    TILE: tl.constexpr, THREADS: tl.constexpr,
) -> None:  # fmt: skip
    """Sort one tile of a row into a run."""
    row, first = row_and_tile(view, length, TILE)
    index = best_indices(data, view, k, row, first, TILE, TILE, THREADS)
    position = first + tl.arange(0, TILE)[None, :]
    place, inside = row * length + position, position < length
    tl.store(target.keys + place, load_keys(data, view, row, index), inside)
    tl.store(target.indices + place, index, inside)


@triton.jit
def count_ahead(
    run: tl.tensor, keys: tl.tensor, least: tl.tensor, most: tl.tensor, WINS_TIES: tl.constexpr
) -> tl.tensor:
    """How many of a descending `run` go ahead of each key, given that it is `least` to `most`."""
    ahead = least + tl.zeros(keys.shape, least.dtype)
    doubt = most - least
    while doubt > 0:  # a binary search, in step for every key: the answer is in ahead + [0, doubt]
        half = (doubt + 1) // 2
        rival = tl.load(run + (half - 1) + ahead)
        ahead += tl.where(rival >= keys if WINS_TIES else rival > keys, half, 0)
        doubt -= half
    return ahead


@triton.jit
def count_ahead_of_tile(
    run: tl.tensor, size: tl.tensor, keys: tl.tensor, ends: tl.tensor, WINS_TIES: tl.constexpr
) -> tl.tensor:
    """The same for sorted `keys`, whose two `ends` bracket the search for all between them."""
    least, most = size * 0, size
    if size > keys.numel:
        bracket = count_ahead(run, ends, least, most, WINS_TIES)
        least, most = tl.min(bracket), tl.max(bracket)
    return count_ahead(run, keys, least, most, WINS_TIES)


@triton.jit
def place_in_pair(
    row_keys: tl.tensor, length: tl.tensor, run: tl.tensor,
    first: tl.tensor, position: tl.tensor, keys: tl.tensor,
) -> tl.tensor:  # fmt: skip
    """A tile's places in the merge of its run and the neighbouring one.

    An element's place is the number ahead of it in its own run plus the number in the other.
    """
    own = first // run * run
    other = own ^ run
    ends = tl.load(row_keys + tl.minimum(first + tl.arange(0, 2) * (keys.numel - 1), length - 1))
    rivals = tl.minimum(tl.maximum(length - other, 0), run)
    if other < own:  # the earlier run holds the lower indices
        ahead = count_ahead_of_tile(row_keys + other, rivals, keys, ends, True)
    else:
        ahead = count_ahead_of_tile(row_keys + other, rivals, keys, ends, False)
    return tl.minimum(own, other) + (position - own) + ahead


@triton.jit
def place_among(
    row_keys: tl.tensor, length: tl.tensor, run: tl.tensor,
    first: tl.tensor, position: tl.tensor, keys: tl.tensor, WAYS: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """The same for WAYS runs, all searched at once: more work in all, but fewer launches."""
    start = first // (WAYS * run) * (WAYS * run)
    runs = start + tl.arange(0, WAYS)[None, :] * run
    keys, position = keys[:, None], position[:, None]
    ahead = tl.zeros((keys.numel, WAYS), runs.dtype)
    step = run
    while step > 0:
        place = runs + ahead + (step - 1)
        exists = place < tl.minimum(runs + run, length)
        rival = tl.load(row_keys + place, exists)
        beats = exists & ((rival > keys) | ((rival == keys) & (place < position)))
        ahead += tl.where(beats, step, 0)
        step //= 2
    return start + tl.sum(ahead, axis=1)


@triton.jit(do_not_specialize=["k", "length", "run"])
def merge_kernel(
    data: tl.const, view: View, k: tl.tensor, length: tl.tensor, run: tl.tensor,
    source: Runs, target: Runs, out: Output, TILE: tl.constexpr, WAYS: tl.constexpr,
) -> None:  # fmt: skip
    """Move a tile to its place in the merge of WAYS neighbouring runs."""
    row, first = row_and_tile(view, length, TILE)
    row_keys = source.keys + row * length
    position = first + tl.arange(0, TILE)
    inside = position < length
    keys = tl.load(row_keys + position, inside)
    index = tl.load(source.indices + row * length + position, inside)
    if WAYS == 2:
        place = place_in_pair(row_keys, length, run, first, position, keys)
    else:
        place = place_among(row_keys, length, run, first, position, keys, WAYS)

    if run < tl.cdiv(length, WAYS):
        tl.store(target.keys + row * length + place, keys, inside)
        tl.store(target.indices + row * length + place, index, inside)
    else:  # the last merge
        write_ranked(data, view, k, out, row, place, index, inside & (place < k), keys)


def ways_for(rows: Rows) -> int:
    """How many runs to merge at a time. Few elements wait for launches, and many for memory."""
    elements = rows.count * rows.length
    if elements > FEW_ELEMENTS:
        return 2
    return 16 if 2 * elements <= FEW_ELEMENTS and rows.length > 4 * TILE else 4


def write_sorted(rows: Rows, k: int, out: Output) -> None:
    """Report the k best of each row, best first. A row has more positions than one run."""
    length = rows.length
    source, target = (
        Runs(rows.scratch(length, rows.key_dtype), rows.scratch(length, rows.index_dtype))
        for _ in range(2)
    )
    ways = ways_for(rows)
    run, warps = (RUN_WARPS * warp_holds(rows), RUN_WARPS) if ways == 2 else (TILE, 1)
    rows.launch(runs_kernel, Grid(1, length, run), k, length, source, run, 32 * warps, warps=warps)
    tile, warps = (TILE, 1) if ways == 2 else (2 * TILE // ways, 4)
    shared = (merge_kernel, Grid(1, length, tile), k, length)
    while run < length:
        rows.launch(*shared, run, source, target, out, tile, ways, warps=warps)
        source, target, run = target, source, ways * run
