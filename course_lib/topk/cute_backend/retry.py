"""The exact way out, for a row on which the first bound lets through too few or too many.

It is radix select: count the survivors in a histogram, move the bound up to the bin of the k-th
best, and look again. Bounds here are whole candidates, so even ties are told apart, by index.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64, Uint64

from . import cluster, team
from .counting import clear_counts, survivor
from .keys import floor_of, key_in, pack
from .rows import Row
from .survivors import Found, keep_survivors, pool, start_pass
from .team import KEPT
from .tiles import Tiles
from .variants import Select
from .windows import Window, clear_coarse, crossing, tally, window


@cute.jit
def count_list(
    span: Window, row: Row, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> None:
    """Fill the histogram from a list that overflowed. What is in it is a sample of the rest."""
    clear_coarse(shared, config)
    team.sync_block(config)
    kept = cutlass.min(shared.notes[KEPT], shared.capacity)
    for slot in cutlass.range(team.thread(), kept, config.threads, unroll=1):
        tally(survivor(slot, row, shared, config), span, shared)


@cute.jit
def narrowed(
    span: Window, k: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> Window:
    """The histogram's bin in which the k-th best falls; or `span`, if it has counted fewer."""
    team.sync_team(config)
    pivot, _ = crossing(shared, k, config.blocks, config)
    team.sync_team(config)
    if pivot < config.coarse:
        high = span.high - (Int64(pivot) << Int64(span.shift))
        width = cutlass.min(Uint64(high - span.low), (Uint64(1) << Uint64(span.shift)) - 1)
        span = window(high - Int64(width), high, config.coarse)
    return span


@cute.jit
def search(
    found: Found,
    k: Int32,
    tiles: Tiles,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> Found:
    """Pass over the row until at least k survive, and no more than there is room for."""
    top, capacity = pack(cutlass.max(found.best, found.low), 0), shared.capacity
    span, sampled = window(floor_of(found.low), top, config.coarse), found.total > capacity
    if sampled:
        count_list(span, row, shared, config)
    searching, worst = Boolean(True), Int32(-config.order.format.infinity - 1)
    while searching:
        if found.total <= capacity:  # too few survived, so open the window all the way down
            span = window(floor_of(worst), span.high, config.coarse)
        else:
            span = narrowed(span, k, shared, config)
        if sampled:  # the k-th best of the whole row may lie in any bin above the sample's
            span, sampled = window(span.low, top, config.coarse), Boolean(False)
        cluster.start_over(shared, config)
        words = start_pass(tiles, row, shared, config)
        team.sync_block(config)
        keep_survivors(words, tiles, row, span, True, shared, config)
        clear_counts(shared)
        found = pool(key_in(span.low), Boolean(False), shared, config)
        searching = (found.total < k) | (found.total > capacity)
    return found
