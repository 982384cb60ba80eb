"""Storing the winners of a stretch of a row, a tile at a time, once the threshold is known."""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_backend.output import Output, offset_of
from course_lib.topk.triton_backend.radix import compact
from course_lib.topk.triton_backend.rows import View, address, index_at, load_keys


@triton.jit
def tally(keys: tl.tensor, threshold: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """How many of a tile's keys are above `threshold`, and how many at it."""
    counts = tl.sum(tl.where(keys > threshold, 1 << 16, (keys == threshold).to(tl.int32)))
    return counts >> 16, counts & 0xFFFF


@triton.jit
def hand_over(x: tl.tensor) -> tl.tensor:
    """`x` itself, by way of shared memory, after which other threads may hold its elements.

    A scan is quick if one thread holds neighbours, and a store if neighbouring threads do. Left
    to itself, the compiler would move 64-bit addresses and a mask between the two arrangements.
    """
    return tl.gather(x, tl.arange(0, x.numel), 0)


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
        keys, inside = load_keys(data, view, row, index), index < view.n
        elements = tl.load(address(data, view, row, index), inside)  # compiled as the same load
        wins, slot = compact(keys, threshold, tl.minimum(ties, TILE).to(tl.int32))
        above, tied = tally(keys, threshold)
        slot = hand_over(tl.where(wins & inside, slot, -1))  # `ties` may leave room for padding
        if out is None:
            tl.store(winners + row * k + taken + slot, index, slot >= 0)
        else:
            start, offset = offset_of(out, k, row, taken), slot.to(tl.int64) * out.step
            tl.store(out.elements + start + offset, elements, slot >= 0)
            tl.store(out.indices + start + offset, index, slot >= 0)
        taken += above + tl.minimum(tied, ties)
        ties -= tl.minimum(tied, ties)
        first += TILE
