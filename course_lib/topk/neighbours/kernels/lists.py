"""Each query's list of survivors.

A list is in no order. Its count goes on past its capacity, which is how an overflow shows.
Its entries are packed keys, so no two are equal: of two tied scores, the lower row wins.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_helpers import key_of, pack
from course_lib.topk.formats import Order
from course_lib.topk.neighbours.variant import WARP

from .matrices import matrix, row_major

OPEN, CLOSED = -(2**63) + 2**32, 2**63 - 1  # the bounds that every packed key reaches, and none


class Lists(NamedTuple):
    """All that one kernel leaves for the next."""

    mKeys: cute.Tensor  # (query, slot)
    mBounds: cute.Tensor  # (query): the least packed key to keep. CLOSED, once it has its answer
    mCounts: cute.Tensor  # (query)


def lists_at(workspace: Int64, q: Int32, capacity: Int32) -> Lists:
    """The lists of q queries. Bounds and counts come first, so they stay put for any capacity."""
    return Lists(
        matrix(workspace + 16 * Int64(q), row_major(q, capacity), Int64),
        matrix(workspace, cute.make_layout(q), Int64),
        matrix(workspace + 8 * Int64(q), cute.make_layout(q), Int32),
    )


def entry_for(score: Float32, row: Int32, order: Order) -> Int64:
    """A score and its corpus row, as a packed key."""
    return pack(key_of(score.bitcast(Int32), order), row)


def line_up(wanted: Boolean) -> tuple[Int32, Int32]:
    """How many lanes below this one want a slot, and how many of the whole warp do."""
    votes = Int32(cute.arch.vote_ballot_sync(wanted))
    return cute.arch.popc(votes & Int32(cute.arch.lanemask_lt())), cute.arch.popc(votes)


@cute.jit
def kth_best(gKeys: cute.Tensor, count: Int32, k: Int32) -> Int64:
    """The k-th greatest of a list, by one warp that has no shared memory to spare.

    This is a bisection in which an end moves on to the nearest key. So it takes about log2(count)
    passes, not 64.
    """
    low, high = Int64(OPEN), Int64(CLOSED)
    while low < high:
        middle = (low | high) - ((low ^ high) >> 1)  # their mean, rounded up, with no overflow
        reached, above, below = Int32(0), Int64(CLOSED), Int64(OPEN)
        for slot in cutlass.range(cute.arch.lane_idx(), count, WARP, unroll=4):
            key = gKeys[slot]
            reached += Int32(key >= middle)
            above = cutlass.min(above, key) if key >= middle else above
            below = cutlass.max(below, key) if key < middle else below
        reached = cute.arch.warp_redux_sync(reached, "add")
        if reached < k:
            high = cute.arch.warp_reduction(below, cutlass.max)
        else:
            low = cute.arch.warp_reduction(above, cutlass.min)
            high = low if reached == k else high
    return low


@cute.jit
def keep_best(lists: Lists, query: Int32, count: Int32, k: Int32) -> Int64:
    """Shorten a list to its best k, with one warp. Returns the bound that they set."""
    gKeys = lists.mKeys[query, None]
    bound, kept = kth_best(gKeys, count, k), Int32(0)
    for first in range(0, count, WARP):
        slot = first + cute.arch.lane_idx()
        key = gKeys[slot] if slot < count else Int64(OPEN)
        place, total = line_up(key >= bound)
        cute.arch.sync_warp()
        if key >= bound:
            gKeys[kept + place] = key
        kept += total
    if cute.arch.lane_idx() == 0:
        lists.mCounts[query] = k
    cute.arch.sync_warp()
    return bound
