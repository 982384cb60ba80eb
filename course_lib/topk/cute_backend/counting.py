"""The counting sort, which puts the survivors into bins, the best bin first.

Count the survivors in each bin, scan the counts to find where each bin starts, and scatter. In a
cluster, each block counts and scatters its own survivors, and receives a share of the bins.
"""

import functools
import itertools

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import LOWEST_KEY, floor_of, key_in, key_of, pack

from . import cluster, team
from .rows import Row, still_in
from .rulers import FINENESS, Ruler, bin_of, ruler
from .team import FULLEST, GUIDED, INSIDE, KEPT
from .variants import RIVALS, WORDS, Select
from .windows import Window


def clear_counts(shared: team.Shared) -> None:
    """A thread's four counters lie where it kept its first vector, so this needs no barrier."""
    for i in range(WORDS):
        shared.counts[WORDS * team.thread() + i] = 0


@cute.jit
def survivor(
    slot: Int32, row: Row, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> Int64:
    """The candidate in a slot of the list. One that an earlier slice took is below every bound."""
    index, bits = shared.survivors[2 * slot], shared.survivors[2 * slot + 1]
    candidate = pack(key_of(bits, config.order), index, row.spare)
    if cutlass.const_expr(config.sliced):  # noqa: SIM102 (settled at compile time)
        if ~still_in(candidate, row):
            candidate = floor_of(Int32(LOWEST_KEY))
    return candidate


@cute.jit
def count(candidate: Int64, marks: Ruler, shared: team.Shared) -> None:
    if key_in(candidate) >= marks.low:
        hardware.atomic_add(shared.counts, bin_of(candidate, marks), 1)


@cute.jit
def scan(wanted: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]) -> None:
    """Turn each count into the place for this block's next survivor in that bin."""
    counts, starts, notes = shared.counts, shared.starts, shared.notes
    each = config.bins // config.threads
    bins = [team.thread() * each + i for i in range(each)]
    team.sync_block(config)
    if cutlass.const_expr(config.blocks == 1):
        sizes = [counts[bin] for bin in bins]
    else:
        sizes, earlier = cluster.add_up_counts(bins, shared, config)
    totals = list(itertools.accumulate(sizes, initial=Int32(0)))
    before, _ = team.block_sum_before(totals[-1], shared, config)
    after = before + totals[-1]
    if cutlass.const_expr(config.blocks == 1):
        for i in cutlass.range_constexpr(each):
            counts[bins[i]] = before + totals[i]
    else:
        owner = cluster.share_out(before, after, wanted, shared, config)
        for i in cutlass.range_constexpr(each):
            counts[bins[i]] = cluster.address(owner, before + totals[i] + earlier[i])
            starts[bins[i] + 1] = before + totals[i + 1]
    if team.thread() == config.threads - 1:
        starts[0], notes[INSIDE] = 0, after
    fullest = functools.reduce(cutlass.max, sizes)
    if (fullest > config.crowd) & (before < wanted):
        hardware.atomic_max(notes, FULLEST, fullest)
    team.sync_block(config)


@cute.jit
def scatter(
    kept: Int32, marks: Ruler, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> None:
    binned = shared.binned
    for slot in cutlass.range(team.thread(), kept, config.threads, unroll=1):
        candidate = shared.listed[slot]
        if key_in(candidate) >= marks.low:
            place = hardware.atomic_add(shared.counts, bin_of(candidate, marks), 1)
            if cutlass.const_expr(config.blocks == 1):
                binned[place] = candidate
            else:
                cluster.deliver(candidate, place, shared, config)


@cute.jit
def draw_guide(inside: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]) -> None:
    """Note where the bins start, on a scale from 0 to all the bins, and forget the counts."""
    guide, notes, stretch = shared.coarse, shared.notes, (FINENESS * config.bins - 1) // inside
    starts = shared.counts if cutlass.const_expr(config.blocks == 1) else shared.starts
    for i in cutlass.range(team.thread(), config.coarse + 1, config.threads, unroll=1):
        start = inside
        if i < config.coarse:
            start = starts[i * config.bins // config.coarse]
        guide[i] = start * stretch
    cluster.start_over(shared, config)
    clear_counts(shared)
    if team.thread() == 0:
        notes[FULLEST], notes[GUIDED] = 0, 1
    team.sync_block(config)


@cute.jit
def sort_into_bins(
    total: Int32,
    row: Row,
    span: Window,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
    wanted: Int32 | None = None,
) -> Int32:
    """Fill `binned` with the survivors inside the window, bin by bin. Returns their number.

    Only the first `wanted` places matter, if that is given.
    """
    notes, listed, binned = shared.notes, shared.listed, shared.binned
    marks = ruler(span, config.bins)
    wanted = total if cutlass.const_expr(wanted is None) else wanted
    kept = total if cutlass.const_expr(config.blocks == 1) else cutlass.min(notes[KEPT], total)
    for slot in cutlass.range(team.thread(), kept, config.threads, unroll=1):
        listed[slot] = candidate = survivor(slot, row, shared, config)
        count(candidate, marks, shared)
    scan(wanted, shared, config)

    inside = notes[INSIDE]
    if notes[FULLEST] == 0:
        scatter(kept, marks, shared, config)
    else:  # Now that we know where the survivors crowd, count again with better bins.
        draw_guide(inside, shared, config)
        guided = ruler(span, config.coarse, shared.coarse)
        for slot in cutlass.range(team.thread(), kept, config.threads, unroll=1):
            count(listed[slot], guided, shared)
        scan(wanted, shared, config)
        scatter(kept, guided, shared, config)

    if cutlass.const_expr(config.blocks == 1):
        if team.thread() < RIVALS:  # `write_ranked` reads a little past the end
            binned[inside + team.thread()] = floor_of(Int32(LOWEST_KEY))
        team.sync_block(config)
    else:
        cluster.expect_share(shared)
    return inside
