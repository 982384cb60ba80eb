"""Each query's list of survivors, and the ways to find its best.

A list is in no order. Its count goes on past its capacity, which is how an overflow shows.
Entries are compared as packed keys, so no two are equal: of two tied scores, the lower row wins.
"""

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_helpers import key_of, pack
from course_lib.topk.formats import Order
from course_lib.topk.neighbours.variant import WARP

from .matrices import matrix, row_major

OPEN, CLOSED = -(2**63) + 2**32, 2**63 - 1  # the bounds that every packed key reaches, and none


class Lists(NamedTuple):
    """The scores lie apart from their rows, so that `topk` can read them."""

    mScores: cute.Tensor  # (query, slot)
    mRows: cute.Tensor  # (query, slot)
    mCounts: cute.Tensor  # (query)


def lists_at(scores: Int64, rows: Int64, counts: Int64, q: Int32, capacity: Int32) -> Lists:
    """The lists of q queries, from three addresses."""
    return Lists(
        matrix(scores, row_major(q, capacity), Float32),
        matrix(rows, row_major(q, capacity), Int32),
        matrix(counts, cute.make_layout(q), Int32),
    )


def score_key(score: Float32, order: Order) -> Int32:
    """An integer that is greater for the better of two scores."""
    return key_of(score.bitcast(Int32), order)


def entry(lists: Lists, query: Int32, slot: Int32, order: Order) -> Int64:
    """The packed key in a slot."""
    return pack(score_key(lists.mScores[query, slot], order), lists.mRows[query, slot])


def line_up(wanted: Boolean) -> tuple[Int32, Int32]:
    """How many lanes below this one want a slot, and how many of the whole warp do."""
    votes = Int32(cute.arch.vote_ballot_sync(wanted))
    return cute.arch.popc(votes & Int32(cute.arch.lanemask_lt())), cute.arch.popc(votes)


@cute.jit
def pad(
    lists: Lists, query: Int32, first: Int32, step: Int32, order: cutlass.Constexpr[Order]
) -> None:
    """This thread's share of filling a list's unused slots with the infinity that loses."""
    for slot in range(first, lists.mScores.shape[1], step):
        lists.mScores[query, slot] = Int32(order.last_number).bitcast(Float32)


# With one warp, and no shared memory


@cute.jit
def kth_best(
    lists: Lists,
    query: Int32,
    count: Int32,
    k: Int32,
    low: Int64,
    high: Int64,
    order: cutlass.Constexpr[Order],
) -> Int64:
    """The k-th greatest packed key of a list, which is known to lie from `low` to `high`.

    This is a bisection in which an end moves on to the nearest key. So it takes about log2(count)
    passes, not 64.
    """
    while low < high:
        middle = (low | high) - ((low ^ high) >> 1)  # their mean, rounded up, with no overflow
        reached, above, below = Int32(0), Int64(CLOSED), Int64(OPEN)
        for slot in cutlass.range(cute.arch.lane_idx(), count, WARP, unroll=4):
            key = entry(lists, query, slot, order)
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
def keep_best(
    lists: Lists, query: Int32, count: Int32, k: Int32, order: cutlass.Constexpr[Order]
) -> Int64:
    """Shorten a list to its best k. Returns the bound that they set."""
    bound, kept = kth_best(lists, query, count, k, Int64(OPEN), Int64(CLOSED), order), Int32(0)
    for first in range(0, count, WARP):
        slot = first + cute.arch.lane_idx()
        score, row = Float32(0.0), Int32(0)
        if slot < count:
            score, row = lists.mScores[query, slot], lists.mRows[query, slot]
        keep = (slot < count) & (pack(score_key(score, order), row) >= bound)
        place, total = line_up(keep)
        cute.arch.sync_warp()
        if keep:
            lists.mScores[query, kept + place], lists.mRows[query, kept + place] = score, row
        kept += total
    if cute.arch.lane_idx() == 0:
        lists.mCounts[query] = k
    cute.arch.sync_warp()
    return bound


# With a team and shared memory: for the kernels that have nothing else to do

THREADS = 256  # in their CTAs
TEAM_SIZES = (WARP, THREADS)  # threads for one list
SHORT_LIST = 512  # slots: up to here a warp is quick enough, and eight lists fit in 32 KiB


class Team(NamedTuple):
    """The threads that share a list."""

    query: Int32
    thread: Int32
    sKeys: cute.Tensor  # (slot)
    sCounters: cute.Tensor  # (2), which start at 0


def suits(size: int, lists: Lists) -> Boolean:
    """Whether these lists should have teams of this size."""
    return (lists.mScores.shape[1] <= SHORT_LIST) == (size == WARP)


def launch_of_teams(size: int, lists: Lists) -> dict[str, Any]:
    """The grid, block and shared memory that give each list a team."""
    (q, capacity), teams = lists.mScores.shape, THREADS // size
    grid, block = (cute.ceil_div(q, teams), 1, 1), (size, teams, 1)
    return {"grid": grid, "block": block, "smem": teams * (capacity + 1) * 8}


def sync_team(size: int) -> None:
    """A barrier for one team."""
    cute.arch.sync_warp() if size == WARP else cute.arch.sync_threads()


@cute.jit
def join_team(lists: Lists, size: cutlass.Constexpr[int]) -> Team:
    """This thread's team. In the last CTA, its query may be past the end."""
    (thread, team, _), capacity = cute.arch.thread_idx(), lists.mScores.shape[1]
    keys = cute.arch.get_dyn_smem(Int64, alignment=8) + team * (capacity + 1)
    sCounters = cute.make_tensor(cute.recast_ptr(keys + capacity, dtype=Int32), cute.make_layout(2))
    if thread < 2:
        sCounters[thread] = 0
    sync_team(size)
    query = cute.arch.block_idx()[0] * (THREADS // size) + team
    return Team(query, thread, cute.make_tensor(keys, cute.make_layout(capacity)), sCounters)


@cute.jit
def team_sum(team: Team, number: Int32, size: cutlass.Constexpr[int]) -> Int32:
    """The sum of a small number from each thread, and a barrier. A team may ask once."""
    cute.arch.sync_warp()
    number = cute.arch.warp_redux_sync(number, "add")
    if cutlass.const_expr(size > WARP):
        if cute.arch.lane_idx() == 0:
            cute.arch.atomic_add(team.sCounters.iterator + 1, number, sem="relaxed", scope="cta")
        cute.arch.sync_threads()
        number = team.sCounters[1]
    return number


@cute.jit
def sort_from(
    team: Team,
    lists: Lists,
    count: Int32,
    bound: Int64,
    size: cutlass.Constexpr[int],
    order: cutlass.Constexpr[Order],
) -> None:
    """Put the entries that reach `bound` into `team.sKeys`, best first. A team may ask once."""
    sKeys = team.sKeys
    for slot in range(team.thread, count, size):
        key = entry(lists, team.query, slot, order)
        if key >= bound:
            place = cute.arch.atomic_add(team.sCounters.iterator, 1, sem="relaxed", scope="cta")
            sKeys[place] = key
    sync_team(size)

    # A bitonic sort of any length: every pair points the same way, so missing keys never move.
    length, run = team.sCounters[0], Int32(1)
    while run < length:
        gap, flip = run, 2 * run - 1  # a merge starts by pairing each key with its mirror image
        while gap > 0:
            for pair in range(team.thread, (length + gap) >> 1, size):
                low = 2 * pair - (pair & gap - 1)
                high = low ^ flip
                if high < length:
                    a, b = sKeys[low], sKeys[high]
                    if a < b:
                        sKeys[low], sKeys[high] = b, a
            sync_team(size)
            gap >>= 1
            flip = gap
        run *= 2
