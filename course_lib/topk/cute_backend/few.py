"""The short cut for a cluster with few survivors: every block gets them all, and ranks some."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import LOWEST_KEY, floor_of, key_in

from . import cluster, team
from .counting import survivor
from .rows import Answer, Row, write_candidate
from .survivors import Found
from .team import KEPT
from .variants import WARP, Select

AT_ONCE = 4  # survivors that a warp ranks side by side


@cute.jit
def broadcast(
    total: Int32, row: Row, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> None:
    """Fill every block's `binned` with all the survivors, in the same order."""
    kept = shared.roll[4 * (team.lane() & (config.blocks - 1)) + KEPT]
    first = hardware.warp_sum(kept * Int32(team.lane() < team.member(config)))
    to, seat, senders = cluster.recipient(config)
    for slot in cutlass.range(seat, shared.notes[KEPT], senders, unroll=1):
        cluster.send_candidate(survivor(slot, row, shared, config), first + slot, to, shared)
    cluster.receive(cluster.CANDIDATES, 8 * total, shared)


@cute.jit
def rival(slot: Int32, total: Int32, shared: team.Shared) -> Int64:
    candidate = floor_of(Int32(LOWEST_KEY))
    if slot < total:
        candidate = shared.binned[slot]
    return candidate


@cute.jit
def finish_few(
    found: Found, answer: Answer, row: Row, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> Int32:
    """Write the answer, if k survivors reach the highest bound. Returns how many do."""
    broadcast(found.total, row, shared, config)
    # Every warp holds the whole list, and takes its turn at counting how many beat a survivor.
    rivals = [rival(i + team.lane(), found.total, shared) for i in range(0, config.few, WARP)]
    inside = hardware.warp_sum(sum([Int32(key_in(other) >= found.low) for other in rivals]))
    step = config.warps * config.blocks
    turns, start = min(AT_ONCE, config.few // step), team.warp() * config.blocks
    for first in cutlass.range(start + team.member(config), found.total, turns * step, unroll=1):
        mine, place = Int64(0), answer.k
        for turn in cutlass.range_constexpr(turns):
            candidate = rival(first + turn * step, found.total, shared)
            beaten_by = hardware.warp_sum(sum([Int32(other > candidate) for other in rivals]))
            if team.lane() == turn:
                mine, place = candidate, beaten_by
        if (place < answer.k) & (inside >= answer.k):
            write_candidate(answer, place, mine, row, config.order)
    return inside
