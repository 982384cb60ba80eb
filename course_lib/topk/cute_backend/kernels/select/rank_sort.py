"""The short cut for a cluster with few survivors: every block gets them all, and ranks some."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from ....cute_helpers import key_in, warp_sum
from ....cute_helpers.threads import lane, warp
from ...tuning import RANKED_AT_ONCE
from ...variants import WARP, Select
from ..rows import Answer, Row, write_winner
from . import cluster
from .storage import Shared
from .survivors import Survivors, nothing, survivor
from .team import block_in_team


@cute.jit
def broadcast(total: Int32, row: Row, smem: Shared, config: Select) -> None:
    """Fill every block's `binned` with all the survivors, in the same order."""
    kept = smem.block_totals[0, lane() & (config.blocks - 1)]
    first = warp_sum(kept * Int32(lane() < block_in_team(config)))
    to, sender = cluster.receiver(config)
    for slot in cutlass.range(sender, smem.kept[0], config.threads // config.blocks, unroll=1):
        cluster.send_key(survivor(slot, row, smem, config), first + slot, to, smem)
    cluster.expect(cluster.KEYS, 8 * total, smem)
    cluster.wait_for(cluster.KEYS, smem, config)


@cute.jit
def received(slot: Int32, total: Int32, smem: Shared) -> Int64:
    return smem.binned[slot] if slot < total else nothing()


@cute.jit
def rank_sort(
    survivors: Survivors, answer: Answer, row: Row, smem: Shared, config: Select
) -> Int32:
    """Write the answer, if k survivors reach the highest bound. Returns how many do."""
    total, most = survivors.total, config.rank_sort_most
    broadcast(total, row, smem, config)
    # Every warp holds the whole list, and takes its turn at counting how many beat a survivor.
    rivals = [received(i + lane(), total, smem) for i in range(0, most, WARP)]
    inside = warp_sum(sum([Int32(key_in(rival) >= survivors.low) for rival in rivals]))
    warps, me = config.warps * config.blocks, warp() * config.blocks + block_in_team(config)
    turns = min(RANKED_AT_ONCE, most // warps)
    for first in cutlass.range(me, total, turns * warps, unroll=1):
        mine, place = Int64(0), answer.k
        for turn in cutlass.range_constexpr(turns):
            packed = received(first + turn * warps, total, smem)
            beaten_by = warp_sum(sum([Int32(rival > packed) for rival in rivals]))
            if lane() == turn:
                mine, place = packed, beaten_by
        if (place < answer.k) & (inside >= answer.k):
            write_winner(answer, place, mine, row)
    return inside
