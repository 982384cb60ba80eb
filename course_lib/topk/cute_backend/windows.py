"""Histograms over a range of candidates, best first, and the bin in which the k-th best falls."""

import functools
import itertools
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint64

from course_lib.topk.cute_helpers import instructions as hardware

from . import team
from .team import PIVOT, THROUGH
from .variants import WARP, Select, log2


class Window(NamedTuple):
    """The candidates from `high` down to `low`, cut into bins that are `2 ** shift` wide."""

    low: Int64
    high: Int64
    shift: Int32


def bin_shift(width: Int32 | Int64, bins: int) -> Int32:
    """The least shift that brings the unsigned number `width` below `bins`."""
    return cutlass.max(hardware.highest_bit(width) + 1 - log2(bins), 0)


def window(low: Int64, high: Int64, bins: int) -> Window:
    return Window(low, high, bin_shift(high - low, bins))


def bin_of(candidate: Int64, span: Window) -> Int32:
    return Int32(Uint64(span.high - candidate) >> Uint64(span.shift))


@cute.jit
def tally(candidate: Int64, span: Window, shared: team.Shared) -> None:
    """Count a candidate that reaches the window. One that is above it goes in the first bin."""
    if candidate >= span.low:
        hardware.atomic_add(shared.coarse, bin_of(cutlass.min(candidate, span.high), span), 1)


@cute.jit
def clear_coarse(shared: team.Shared, config: cutlass.Constexpr[Select]) -> None:
    coarse = shared.coarse
    if team.thread() == 0:
        coarse[config.coarse] = 0
    if 4 * team.thread() < config.coarse:  # there are never more than four bins to a thread
        for i in cutlass.range_constexpr(4):
            coarse[4 * team.thread() + i] = 0


@cute.jit
def lane_counts(
    shared: team.Shared, blocks: cutlass.Constexpr[int], config: cutlass.Constexpr[Select]
) -> list[Int32]:
    """This lane's run of the coarse histogram. With `blocks` above 1, the sum of the team's."""
    each = config.coarse // WARP
    places = [team.lane() * each + i for i in range(each)]
    if cutlass.const_expr(blocks == 1):
        counts = [shared.coarse[place] for place in places]
    else:
        counts = [Int32(0) for _ in places]
        for block in cutlass.range(blocks, unroll=1):
            fours = [hardware.read_remote(shared.coarse, at, block, 4) for at in places[::4]]
            counts = [count + fours[i // 4][i % 4] for i, count in enumerate(counts)]
    return counts


def crossing(shared: team.Shared, rank: Int32, blocks: int, config: Select) -> tuple[Int32, Int32]:
    """Where the running total of the coarse histogram reaches `rank`: that bin, and the total.

    If it never does, the bin is one past the last. This is the work of one warp.
    """
    totals = list(itertools.accumulate(lane_counts(shared, blocks, config)))
    missing = rank - team.sum_before(totals[-1])
    surplus = [cutlass.Uint32(total - missing) for total in totals]  # huge where it falls short
    short = hardware.warp_sum(sum(Int32(extra >> 31) for extra in surplus))
    least = cutlass.min(functools.reduce(cutlass.min, surplus), cutlass.Uint32(2**30))
    return short, rank + hardware.warp_min(Int32(least))


@cute.jit
def shared_crossing(
    shared: team.Shared,
    rank: Int32,
    blocks: cutlass.Constexpr[int],
    config: cutlass.Constexpr[Select],
) -> tuple[Int32, Int32]:
    """`crossing`, for the whole block. If it has many warps, they wait for one to work it out."""
    notes = shared.notes
    if cutlass.const_expr(config.warps <= 2):
        pivot, through = crossing(shared, rank, blocks, config)
    else:
        if team.warp() == team.number(config) & (config.warps - 1):
            result = crossing(shared, rank, blocks, config)
            if team.lane() == 0:
                notes[PIVOT], notes[THROUGH] = result
        team.sync_block(config)
        pivot, through = notes[PIVOT], notes[THROUGH]
    return pivot, through
