"""Radix select with many blocks to a row, a byte of the key at a time.

Blocks cannot wait for one another, so each pass is a launch. Every block adds its part's digits to
the row's histogram, and in the next launch every block reads the same pivot off it.
"""

from __future__ import annotations

import math

import torch
import triton
import triton.language as tl

from course_lib.topk.integers import ceil_div
from course_lib.topk.triton_backend.compaction import store_winners, tally
from course_lib.topk.triton_backend.counting import count_bytes
from course_lib.topk.triton_backend.output import Output
from course_lib.topk.triton_backend.rows import Rows, View, index_at, load_keys, row_and_part
from course_lib.topk.triton_backend.schedule import Buffer, Grid
from course_lib.topk.triton_helpers import digit_of, key_type, lowest, pivot_digit

TILE = 1024
WARPS = 2
STORE_WARPS = 4
MOST_PARTS = 2048
ENOUGH_BLOCKS = 4096
TAIL = tl.constexpr(2**48 - 1)  # the bytes of a 64-bit key that follow its first two


@triton.jit
def with_digit(key: tl.tensor, place: tl.tensor, digit: tl.tensor) -> tl.tensor:
    """`key`, whose digit `place` is 0, with `digit` there."""
    shift = key.dtype.primitive_bitwidth - 8 - 8 * place
    return key ^ (digit.to(key.dtype) << shift).to(key.dtype)


@triton.jit
def has_digits(keys: tl.tensor, key: tl.tensor, places: tl.tensor) -> tl.tensor:
    """Which of `keys` start with the same `places` digits as `key`."""
    decided = tl.full((), -256, tl.int64) << (key.dtype.primitive_bitwidth - 8 - 8 * places)
    return (keys ^ key) & decided.to(key.dtype) == 0


@triton.jit
def follow_pivots(
    histograms: tl.tensor, notes: tl.tensor, k: tl.tensor, places: tl.tensor, KEY: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """The least key with the k-th key's first `places` digits, and how many winners have them.

    Each pass notes these two numbers, so the next has only one more histogram to read. The empty
    histogram of a pass that was skipped adds the digit 0, and leaves the count as it is.
    """
    threshold, wanted = tl.full((), lowest(KEY), KEY), k.to(histograms.dtype.element_ty)
    if places > 0:
        last = places - 1
        wanted = tl.load(notes + 2 * last + 1).to(wanted.dtype)
        pivot, wanted = pivot_digit(tl.load(histograms + last * 256 + tl.arange(0, 256)), wanted)
        threshold = with_digit(tl.load(notes + 2 * last).to(KEY), last, pivot)
    return threshold, wanted


@triton.jit
def widen(span: tl.tensor, keys: tl.tensor, matches: tl.tensor) -> None:
    """A *span* is the greatest tail among the matching keys, and the complement of the least."""
    tl.atomic_max(span, tl.max(tl.where(matches, keys & TAIL, 0)), sem="relaxed")
    tl.atomic_max(span + 1, tl.max(tl.where(matches, ~keys & TAIL, 0)), sem="relaxed")


@triton.jit
def foresee(
    matching: tl.tensor, span: tl.tensor, place: tl.tensor, part: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """Whether the last pass's span fixes digit `place`, and if so this part's histogram.

    If the least and the greatest key agree down to this digit, so do all between them. The first
    part then answers for the whole row, and hands the span on to the next pass.
    """
    greatest, complement = tl.load(span - 2), tl.load(span - 1)
    alike = (greatest ^ complement ^ TAIL) >> (56 - 8 * place) == 0
    answers = alike & (part == 0)
    tl.store(span, greatest, answers)
    tl.store(span + 1, complement, answers)
    return alike, tl.where(answers & (tl.arange(0, 256) == digit_of(greatest, place)), matching, 0)


@triton.jit(do_not_specialize=["k", "rows", "tiles", "place"])
def histogram_kernel(
    data: tl.const, view: View, k: tl.tensor, rows: tl.tensor, tiles: tl.tensor,
    histograms: tl.tensor, notes: tl.tensor, spans: tl.tensor, place: tl.tensor, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Count digit `place` of the keys that have matched every pivot so far."""
    KEY: tl.constexpr = key_type(data.dtype.element_ty)
    PLACES: tl.constexpr = KEY.primitive_bitwidth // 8
    row, part = row_and_part(view, rows)
    histograms, notes = histograms + row * PLACES * 256, notes + row * PLACES * 2
    threshold, wanted = follow_pivots(histograms, notes, k, place, KEY)
    tl.store(notes + 2 * place, threshold, part == 0)
    tl.store(notes + 2 * place + 1, wanted, part == 0)
    histogram = tl.zeros((256,), view.INDEX)
    tile, end = part * tiles, (part + 1) * tiles
    if spans is not None and place > 2:  # 64-bit keys seldom need all eight passes
        matching = tl.load(histograms + (place - 1) * 256 + digit_of(threshold, place - 1))
        skip = matching <= wanted  # all that match will win
        if not skip:  # as with ties, and with small integers
            skip, histogram = foresee(matching, spans + 16 * row + 2 * place, place, part)
        end = tl.where(skip, tile, end)
    while tile < end:
        index = index_at(view, k, row, tile * TILE + tl.arange(0, TILE))
        keys = load_keys(data, view, row, index)
        matches = (index < view.n) & has_digits(keys, threshold, place)
        digits, count = digit_of(keys, place), tl.sum(matches.to(tl.int32))
        if spans is not None and (place >= 2) & (count > 0):
            widen(spans + 16 * row + 2 * place, keys, matches)
        if count > TILE // 64:
            histogram += count_bytes(digits, matches)
        else:  # after two passes hardly a key matches, and counting them singly is cheaper
            tl.atomic_add(histograms + place * 256 + digits, 1, matches, sem="relaxed")
        tile += 1
    bins = histograms + place * 256 + tl.arange(0, 256)
    tl.atomic_add(bins, histogram, histogram > 0, sem="relaxed")


@triton.jit
def sum_of_first(counts: tl.tensor, n: tl.tensor) -> tl.tensor:
    totals = tl.zeros((512,), counts.dtype.element_ty)
    start = 0
    while start < n:
        i = start + tl.arange(0, 512)
        totals += tl.load(counts + i, i < n, 0)
        start += 512
    return tl.sum(totals)


@triton.jit(do_not_specialize=["k", "rows", "tiles"])
def compact_kernel(
    data: tl.const, view: View, k: tl.tensor, rows: tl.tensor, tiles: tl.tensor,
    histograms: tl.tensor, notes: tl.tensor, tallies: tl.tensor,
    winners: tl.tensor, out: Output, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Store this part's winners after earlier parts', in `winners` or `out`. Or else, tally."""
    KEY: tl.constexpr = key_type(data.dtype.element_ty)
    PLACES: tl.constexpr = KEY.primitive_bitwidth // 8
    row, part = row_and_part(view, rows)
    histograms, notes = histograms + row * PLACES * 256, notes + row * PLACES * 2
    threshold, ties = follow_pivots(histograms, notes, k, PLACES, KEY)
    parts = tl.num_programs(0) // rows
    tallies += row * 2 * parts
    first, end = part * tiles * TILE, (part + 1) * tiles * TILE
    if winners is not None or out is not None:
        above, tied = sum_of_first(tallies, part), sum_of_first(tallies + parts, part)
        tied = tl.minimum(tied, ties)
        store_winners(
            data, view, k, row, first, end, threshold, ties - tied, above + tied, winners, out, TILE
        )
    else:
        above, tied = tl.zeros((), view.INDEX), tl.zeros((), view.INDEX)
        while first < end:
            index = index_at(view, k, row, first + tl.arange(0, TILE))
            counts = tally(load_keys(data, view, row, index), threshold)
            above, tied, first = above + (counts >> 16), tied + (counts & 0xFFFF), first + TILE
        tl.store(tallies + part, above)
        tl.store(tallies + parts + part, tied)


def tiles_per_part(rows: Rows, tile: int) -> int:
    """Few enough to fill the GPU, but not so few that a row's blocks queue at its histogram."""
    tiles = ceil_div(rows.length, tile)
    parts = min(MOST_PARTS, ceil_div(ENOUGH_BLOCKS, rows.count), 8 * math.isqrt(tiles))
    return ceil_div(tiles, parts)


def find_and_store(
    rows: Rows, k: int, winners: Buffer | None, out: Output | None, tile: int | None = None
) -> None:
    """Store the k best of each row in index order: indices in `winners`, or else in `out`."""
    tile = tile or TILE
    tiles = tiles_per_part(rows, tile)
    parts, places = ceil_div(rows.length, tiles * tile), rows.key_dtype.itemsize
    histograms = rows.scratch(places * 256, rows.index_dtype, zeroed=True)
    notes = rows.scratch(2 * places, torch.int64)
    spans = rows.scratch(2 * places, torch.int64, zeroed=True) if places == 8 else None
    tallies = rows.scratch(2 * parts, rows.index_dtype)

    shared = (Grid(length=parts), k, rows.count, tiles, histograms, notes)
    warps = WARPS * max(1, places // 4)  # a wide key takes two registers
    for place in range(places):
        rows.launch(histogram_kernel, *shared, spans, place, tile, warps=warps)
    rows.launch(compact_kernel, *shared, tallies, None, None, tile, warps=warps)
    rows.launch(compact_kernel, *shared, tallies, winners, out, tile, warps=STORE_WARPS)
