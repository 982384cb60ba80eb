"""The exact way out, for a row on which the first bound lets through too few or too many.

If a humbler bound will not do, it is radix select: count the survivors in a histogram, move the
bound up to the bin of the k-th best, and look again. Bounds are then whole candidates, so even
ties are told apart, by index.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64, Uint64

from course_lib.topk.cute_helpers.keys import floor_of

from . import cluster, team
from .counting import survivor
from .passes import Aim, bound_and_filter, first_aim
from .rows import Row
from .survivors import Found, window_of
from .team import KEPT
from .tiles import Tiles
from .variants import Select
from .windows import Window, clear_coarse, shared_crossing, tally, window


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
) -> tuple[Window, Int32]:
    """The histogram's bin in which the k-th best falls, and how many it counted down to there.

    If it has counted fewer than k, that is all of `span`, and 0.
    """
    team.sync_team(config)
    pivot, through = shared_crossing(shared, k, config.blocks, config)
    team.sync_team(config)
    if pivot < config.coarse:
        high = span.high - (Int64(pivot) << Int64(span.shift))
        width = cutlass.min(Uint64(high - span.low), (Uint64(1) << Uint64(span.shift)) - 1)
        span = window(high - Int64(width), high, config.coarse)
    else:
        through = Int32(0)
    return span, through


@cute.jit
def next_window(
    found: Found,
    aim: Aim,
    k: Int32,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> Window:
    """Where to look for the k-th best, after a pass with this `aim` has failed.

    A careful pass leaves a histogram, which narrows both ends. A list that overflowed holds only
    some survivors, but its k-th best is a safe bound too, and histograms of it cost no pass.
    """
    span = aim.span
    if ~aim.careful:
        span = window_of(found, config.coarse)
    high = span.high
    if found.total <= shared.capacity:  # too few survived, so open the window all the way down
        span = Window(floor_of(Int32(-config.order.format.infinity - 1)), high, span.shift)
    else:
        through, counted = found.total + k, aim.careful
        while through > k + (k >> 3):
            if ~counted:
                count_list(span, row, shared, config)
            span, through = narrowed(span, k, shared, config)
            if counted:
                high, counted = span.high, Boolean(False)
    return window(span.low, high, config.coarse)


@cute.jit
def next_aim(
    aim: Aim,
    found: Found,
    inside: Int32,
    k: Int32,
    tiles: Tiles,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> Aim:
    """After too bold a bound, a humbler one, and then the one that is certain. Or else, care."""
    rank, span = aim.rank, aim.span
    too_bold = (found.total <= shared.capacity) & ~found.tied & (rank < k) & ~aim.careful
    at_hand = too_bold & (tiles.count == 1) & (found.total < k)  # no sort has taken its place
    if too_bold:
        rank = cutlass.min(rank * (k + (k >> 3) + 32) // (inside + 1) + 1, k)
        if aim.earlier > 0:
            rank = k
    else:
        span = next_window(found, aim, k, row, shared, config)
    cluster.start_over(shared, config)
    return Aim(rank, ~too_bold, span, at_hand, aim.earlier + 1)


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
    aim, searching = first_aim(k), Boolean(True)
    while searching:
        aim = next_aim(aim, found, found.total, k, tiles, row, shared, config)
        found = bound_and_filter(aim, tiles, row, shared, config)
        searching = (found.total < k) | (found.total > shared.capacity)
    return found
