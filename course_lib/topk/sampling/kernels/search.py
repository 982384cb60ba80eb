"""Radix select by mass or by count: the token at which a best-first prefix reaches a target.

The team cuts a span of packed keys into bins, and the target's bin is the next span, until that is
one key. This is the exact way out for too many candidates, and for a k that `topk` did not cover.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64, Uint32, Uint64

from ...cute_backend.kernels.rows import Row, packed_key, score_type
from ...cute_helpers import bits_of, highest_bit, key_in
from ...integers import log2
from ..settings import BINS
from . import histogram
from .histogram import Stretch
from .options import fmax
from .passes import Tiles, visit_chosen
from .weights import FLOATS, logit_of

Measure = Callable[[Float32], Uint32]  # of a token, by its logit


def packed_of(logit: Float32, column: Int32 | int, row: Row) -> Int64:
    """Column 0 gives a logit's greatest packed key, and column -1 its least."""
    bits = logit.to(FLOATS[row.order.format]).bitcast(score_type(row.order))
    return packed_key(Int32(bits), Int32(column), row)


def logit_for(key: Int32, row: Row) -> Float32:
    return logit_of(bits_of(key, row.order), row.order)


class Span(NamedTuple):
    """Packed keys, from `high` down to `low`."""

    high: Int64
    low: Int64


def span_of(high: Float32, low: Float32, row: Row) -> Span:
    return Span(packed_of(high, 0, row), packed_of(low, -1, row))


def shift_for(span: Span, row: Row) -> Int32:
    """A bin is 2^shift packed keys. The lowest bits are the same in them all."""
    return cutlass.max(highest_bit(span.high - span.low) + 1 - log2(BINS), row.spare)


@cute.jit
def _is_between(high: Float32, low: Float32, logit: Float32) -> Float32:
    return Float32(-1) if (logit <= high) & (logit >= low) else Float32(1)


def tally(span: Span, measure: Measure, target: Int64, tiles: Tiles) -> tuple[Stretch, Int64]:
    """One pass. Returns the target's bin, or else the last, and the measure of the whole span."""
    row, smem, team = tiles.row, tiles.smem, tiles.config.team
    shift, least = shift_for(span, row), logit_for(Int32(1 - row.order.format.infinity), row)
    high, low = (logit_for(key_in(packed), row) for packed in span)

    def add(bits: Int32, column: Int32) -> None:
        packed = packed_key(bits, column, row)
        bin = Int32(Uint64(span.high - packed) >> Uint64(shift))
        inside = (packed <= span.high) & (packed >= span.low)
        histogram.add([(inside, bin, measure(logit_of(bits, row.order)))], smem)

    def choose(_groups: Stretch, binned: Int64, _spare: Int64) -> tuple[Int64, Int64]:
        return cutlass.min(target, binned), binned

    histogram.start_over(smem, team)
    visit_chosen(partial(_is_between, high, fmax(low, least)), add, tiles)
    bins, notes = histogram.find_bins(choose, smem, team)
    return bins[0], notes[0]


@cute.jit
def search(
    span: Span, measure: cutlass.Constexpr, target: Int64, tiles: Tiles
) -> tuple[Int64, Int64]:
    """The last packed key of the span's shortest prefix that reaches `target`, and its measure.

    If none is long enough, it is that of the longest.
    """
    before, through, searching = Int64(0), Int64(0), Boolean(True)
    while searching:
        bin, _ = tally(span, measure, target - before, tiles)
        shift = Int64(shift_for(span, tiles.row))
        high = span.high - (Int64(bin.number) << shift)
        span = Span(high, cutlass.max(span.low, high - (Int64(1) << shift) + 1))
        before, through = before + bin.before, before + bin.through
        searching = shift > tiles.row.spare
    return span.high, through
