"""The exact way out, for a row on which the first bound lets through too few or too many.

It is radix select: count the survivors in a histogram, move the bound up to the bin of the k-th
best, and look again. Bounds here are whole candidates, so even ties are told apart, by index.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64, Uint64

from . import cluster, team
from .counting import clear_counts
from .keys import LOWEST_KEY, floor_of, key_in, pack
from .rows import Row
from .survivors import Found, keep_survivors, pool, start_pass
from .tiles import Tiles
from .variants import Select
from .windows import crossing, window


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
    low, capacity = found.low, shared.capacity
    if found.total <= capacity:
        low = Int32(LOWEST_KEY)
    span = window(floor_of(low), pack(cutlass.max(found.best, found.low), 0), config.coarse)
    searching = Boolean(True)
    while searching:
        cluster.start_over(shared, config)
        words = start_pass(tiles, row, shared, config)
        team.sync_block(config)
        keep_survivors(words, tiles, row, span, True, shared, config)
        clear_counts(shared)
        found = pool(key_in(span.low), Boolean(False), shared, config)
        searching = (found.total < k) | (found.total > capacity)
        if found.total < k:
            span = window(floor_of(Int32(LOWEST_KEY)), span.high, config.coarse)
        elif found.total > capacity:
            team.sync_team(config)
            pivot, _ = crossing(shared, k, config.blocks, config)
            team.sync_team(config)
            high = span.high - (Int64(pivot) << Int64(span.shift))
            width = cutlass.min(Uint64(high - span.low), (Uint64(1) << Uint64(span.shift)) - 1)
            span = window(high - Int64(width), high, config.coarse)
    return found
