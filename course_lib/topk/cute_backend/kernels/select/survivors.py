"""Each block's list of survivors, and what the team knows of them all once a pass is over."""

from dataclasses import dataclass
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64

from ....cute_helpers import LOWEST_KEY, ballot, floor_of, key_in, warp_max, warp_sum
from ....cute_helpers.threads import lane, thread
from ...variants import Select
from ..rows import Row, packed_key
from . import cluster
from .bound import Bound
from .storage import Shared
from .team import sync_block


@dataclass(frozen=True)
class SurvivorList:
    """Where the filter puts what it keeps. If that does not all fit, it is still all counted."""

    smem: Shared

    def reserve(self, count: Int32) -> Int32:
        return cute.arch.atomic_add(self.smem.kept, count, sem="relaxed", scope="cta")

    @cute.jit
    def put(self, slot: Int32, column: Int32, bits: Int32, padding: Boolean) -> None:
        """No `padding` comes here, since `find_bound` stays above it."""
        smem = self.smem
        if slot < smem.capacity:
            smem.survivors[0, slot], smem.survivors[1, slot] = column, bits


class Survivors(NamedTuple):
    """What a pass over the row found, over the whole team."""

    total: Int32
    best: Int32  # the key of the best
    low: Int32  # no block dropped a score whose key reaches this
    above_ties: Boolean  # many scores may have the key just below `low`


@cute.jit
def add_up(best: Int32, bound: Bound, row: Row, smem: Shared, config: Select) -> Survivors:
    """Wait for the team, each of whose threads brings the key of its `best` survivor.

    Each block of a cluster chose its own bound, so the survivors are whole only from the highest.
    """
    if cutlass.const_expr(config.sliced):
        best = cutlass.min(best, key_in(row.ceiling.packed))
    cute.arch.atomic_max(smem.best, best, sem="relaxed", scope="cta")
    clear_counts(smem)
    sync_block(config)
    total, best, low, above_ties = smem.kept[0], smem.best[0], bound.key, bound.above_ties
    if cutlass.const_expr(config.blocks > 1):
        mine = [total, best, low, Int32(above_ties)]
        kept, best, low, ties = cluster.gather_blocks(mine, smem, config)
        total = warp_sum(kept * Int32(lane() < config.blocks))
        best, low, above_ties = warp_max(best), warp_max(low), ballot(ties != 0) != 0
    if best < low:  # only NaNs and infinities that slipped through `mark`
        total = Int32(0)
    return Survivors(total, cutlass.max(best, low), low, above_ties)


def clear_counts(smem: Shared) -> None:
    """For the counting sort. A thread's four lie where its first vector did, so none must wait."""
    smem.tile[None, thread(), 0].fill(0)


def nothing() -> Int64:
    """A packed key that every score beats."""
    return floor_of(Int32(LOWEST_KEY))


@cute.jit
def survivor(slot: Int32, row: Row, smem: Shared, config: Select) -> Int64:
    """The packed key in a slot of the list, unless an earlier slice has taken it."""
    packed = packed_key(smem.survivors[1, slot], smem.survivors[0, slot], row)
    if cutlass.const_expr(config.sliced):
        packed = packed if packed < row.ceiling.packed else nothing()
    return packed
