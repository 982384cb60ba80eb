"""The exact way out, for a row on which the first bound lets through too few or too many.

If a humbler bound will not do, it is radix select: count the survivors in a histogram, move the
bound up to the bin of the k-th best, and look again. Bounds are then whole packed keys, so even
ties are told apart, by column.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64, Uint64

from ....cute_helpers import atomic_add, floor_of, key_in, pack
from ....cute_helpers.threads import thread
from ...variants import Select
from ..rows import Answer, Row, packed_key
from . import cluster, load
from .bound import Bound, find_bound
from .filter import keep_survivors
from .finish import Outcome, prove
from .histogram import bin_shift, clear_histogram, crossing
from .storage import Shared
from .survivors import SurvivorList, Survivors, survivor
from .team import sync_block, sync_team
from .tiles import Tiles


class Span(NamedTuple):
    """The packed keys that a histogram's bins cover, from `high` down to `low`."""

    low: Int64
    high: Int64


class Attempt(NamedTuple):
    rank: Int32  # of the maximum that becomes the bound
    radix: Boolean  # never mind the rank: keep what reaches `span`, and count it in the histogram
    span: Span
    number: Int32


@cute.jit
def tally(packed: Int64, span: Span, smem: Shared) -> None:
    """Count a key that reaches the span. One that is above it goes in the first bin."""
    if packed >= span.low:
        distance = Uint64(span.high - cutlass.min(packed, span.high))
        shift = Uint64(bin_shift(span.high - span.low, smem))
        atomic_add(smem.histogram, Int32(distance >> shift), 1)


@dataclass(frozen=True)
class RetryList(SurvivorList):
    """In a radix pass, a score that reaches the bound stays only if its column does too."""

    attempt: Attempt
    row: Row

    @cute.jit
    def reserve(self, count: Int32) -> Int32:
        return Int32(0) if self.attempt.radix else SurvivorList.reserve(self, count)

    @cute.jit
    def put(self, slot: Int32, column: Int32, bits: Int32, padding: Boolean) -> None:
        wanted = Boolean(True)
        if self.attempt.radix:
            packed = packed_key(bits, column, self.row)
            wanted = (packed >= self.attempt.span.low) & ~padding
            if cutlass.const_expr(self.row.ceiling is not None):
                wanted &= packed < self.row.ceiling.packed
            if wanted:
                tally(packed, self.attempt.span, self.smem)
                slot = SurvivorList.reserve(self, Int32(1))
        if wanted:
            SurvivorList.put(self, slot, column, bits, padding)


@cute.jit
def narrow(span: Span, k: Int32, smem: Shared, config: Select) -> tuple[Span, Int32]:
    """The histogram's bin in which the k-th best falls, and how many it counted down to there.

    If it has counted fewer than k, that is all of `span`, and 0.
    """
    sync_team(config)
    pivot, through = crossing(k, config.blocks, smem, config)
    sync_team(config)
    if pivot < config.histogram_bins:
        shift = Int64(bin_shift(span.high - span.low, smem))
        high = span.high - (Int64(pivot) << shift)
        width = cutlass.min(Uint64(high - span.low), Uint64((Int64(1) << shift) - 1))
        span = Span(high - Int64(width), high)
    else:
        through = Int32(0)
    return span, through


@cute.jit
def next_span(
    failed: Attempt, survivors: Survivors, k: Int32, row: Row, smem: Shared, config: Select
) -> Span:
    """Where to look for the k-th best.

    A radix pass leaves a histogram, which narrows both ends. A list that overflowed holds only
    some survivors, but its k-th best is a safe bound too, and histograms of it cost no pass.
    """
    span = failed.span
    if ~failed.radix:
        span = Span(floor_of(survivors.low), pack(survivors.best, 0))
    high = span.high
    if survivors.total <= smem.capacity:  # too few survived, so open the span all the way down
        span = Span(floor_of(Int32(-config.order.format.infinity - 1)), high)
    else:
        through, counted = survivors.total + k, failed.radix
        while through > k + (k >> 3):
            if ~counted:
                clear_histogram(smem, config)
                sync_block(config)
                kept = cutlass.min(smem.kept[0], smem.capacity)
                for slot in cutlass.range(thread(), kept, config.threads, unroll=1):
                    tally(survivor(slot, row, smem, config), span, smem)
            span, through = narrow(span, k, smem, config)
            if counted:
                high, counted = span.high, Boolean(False)
    return Span(span.low, high)


@cute.jit
def retry(
    outcome: Outcome, rank: Int32, tiles: Tiles, answer: Answer, smem: Shared, config: Select
) -> Outcome:
    """Pass over the row until the answer is proved. Nearly every row's already is.

    After too bold a bound comes a humbler one, and then the one that is certain, of rank k.
    """
    row, k = tiles.row, answer.k
    attempt = Attempt(rank, Boolean(False), Span(Int64(0), Int64(0)), Int32(0))
    while not outcome.proved:
        survivors = outcome.survivors
        rank, radix, span, number = attempt
        fitted = survivors.total <= smem.capacity
        if fitted & ~survivors.above_ties & (rank < k) & ~radix:
            humbler = rank * (k + (k >> 3) + 32) // (outcome.inside + 1) + 1
            rank = cutlass.min(humbler, k) if number == 0 else k
        else:
            radix, span = Boolean(True), next_span(attempt, survivors, k, row, smem, config)
        attempt = Attempt(rank, radix, span, number + 1)
        cluster.start_over(smem, config)

        tXrX = load.first_tile(tiles, smem, config)
        bound = find_bound(tXrX, rank * Int32(~radix), smem, config)
        if radix:
            bound = Bound(key_in(span.low), Boolean(False))
        tXrX = load.read(Int32(0), tiles, smem, config)  # again: this loop is short of registers
        survivors = keep_survivors(tXrX, bound, tiles, RetryList(smem, attempt, row), config)
        outcome = prove(survivors, answer, row, smem, config)
    return outcome
