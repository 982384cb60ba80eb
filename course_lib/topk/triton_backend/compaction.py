"""Storing the winners of a stretch of a row, a tile at a time, once the threshold is known."""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_backend.output import Output, offset_of
from course_lib.topk.triton_backend.rows import View, index_at, load_padded
from course_lib.topk.triton_helpers import compact, order_key

HAND = tl.constexpr(8)  # the positions of a tile for each thread
ABOVE, TIED = tl.constexpr(2), tl.constexpr(1)


@triton.jit
def tally(keys: tl.tensor, threshold: tl.tensor) -> tl.tensor:
    """Down axis 0, how many keys are above `threshold` (the high half) and at it (the low half)."""
    return tl.sum(tl.where(keys > threshold, 1 << 16, (keys == threshold).to(tl.int32)), axis=0)


@triton.jit
def slots_of(marks: tl.tensor, ties: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """`compact` for a tile of marks: each one's slot or -1, and the tile's `tally`.

    Loads and stores are quick if neighbouring threads hold neighbours, but a scan if one thread
    does. So a gather deals out the marks in hands of neighbours, and a transpose hands back slots.
    """
    THREADS: tl.constexpr = marks.numel // HAND
    i = tl.arange(0, marks.numel)
    hands = tl.reshape(tl.gather(marks, i % THREADS * HAND + i // THREADS, 0), (HAND, THREADS))
    counts = tally(hands, TIED)
    before = (tl.cumsum(counts, axis=0) - counts)[None, :]
    ties_before = tl.minimum(before & 0xFFFF, ties)
    wins, slot = compact(hands, TIED, ties - ties_before)
    slot = tl.where(wins, (before >> 16) + ties_before + slot, -1)
    return tl.reshape(tl.trans(slot), marks.shape), tl.sum(counts)


@triton.jit
def store_winners(
    data: tl.tensor, view: View, k: tl.tensor, row: tl.tensor, first: tl.tensor, end: tl.tensor,
    threshold: tl.tensor, ties: tl.tensor, taken: tl.tensor,
    winners: tl.tensor, out: Output, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Of positions `first` to `end`, store all above `threshold` and the first `ties` at it.

    They go to `winners` or else to `out`, after the `taken` slots that earlier positions fill.
    """
    while first < end:
        index = index_at(view, k, row, first + tl.arange(0, TILE))
        elements = load_padded(data, view, row, index)
        keys = order_key(elements, view.LARGEST)
        marks = tl.where(keys > threshold, ABOVE, tl.where(keys == threshold, TIED, 0))
        slot, counts = slots_of(marks.to(tl.int8), tl.minimum(ties, TILE).to(tl.int32))
        wins = (slot >= 0) & (slot < k - taken)  # padding may reach the threshold, but comes last
        if out is None:
            tl.store(winners + row * k + taken + slot, index, wins)
        else:
            start, offset = offset_of(out, k, row, taken), slot.to(tl.int64) * out.step
            tl.store(out.elements + start + offset, elements, wins)
            tl.store(out.indices + start + offset, index, wins)
        tied = tl.minimum(counts & 0xFFFF, ties)
        taken, ties, first = taken + (counts >> 16) + tied, ties - tied, first + TILE
