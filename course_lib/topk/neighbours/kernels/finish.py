"""Finish: `topk` has picked the best k slots of each list. Turn them into rows of the corpus.

That is one look-up each, unless scores tie. `topk` breaks a tie by the slot, and slots were handed
out in whatever order the CTAs ran. Two winners that tie by chance are simply swapped. If three do,
or the last winner ties with anything, the list's best are sorted again by packed key.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_helpers import bits_of, floor_of, index_in, key_in
from course_lib.topk.formats import Order
from course_lib.topk.neighbours.variant import Variant

from .lists import (
    OPEN,
    TEAM_SIZES,
    Lists,
    join_team,
    launch_of_teams,
    lists_at,
    score_key,
    sort_from,
    suits,
    team_sum,
)
from .matrices import matrix, row_major


def tied(gValues: cute.Tensor, place: Int32, later: Int32, order: Order) -> Boolean:
    """Whether there is such a later place, and its winner has the same score."""
    last = cute.size(gValues) - 1
    keys = [score_key(gValues[i], order) for i in (place, cutlass.min(later, last))]
    return (later <= last) & (keys[0] == keys[1])


@cute.kernel
def finish_kernel(
    lists: Lists,
    mValues: cute.Tensor,  # (query, place)
    mIndices: cute.Tensor,  # (query, place): slots before, and rows of the corpus afterwards
    size: cutlass.Constexpr[int],
    order: cutlass.Constexpr[Order],
) -> None:
    """A team of `size` threads for each query."""
    team, (q, k) = join_team(lists, size), mValues.shape
    cute.arch.griddepcontrol_wait()
    cute.arch.griddepcontrol_launch_dependents()
    if team.query < q:
        gValues, gIndices = mValues[team.query, None], mIndices[team.query, None]
        count, last = lists.mCounts[team.query], score_key(gValues[k - 1], order)
        equal = Int32(0)  # in the easy case, just one entry counts here: the last winner itself
        for place in range(team.thread, k, size):
            slot = cutlass.min(Int32(gIndices[place]), count - 1)
            equal += Int32(tied(gValues, place, place + 2, order))
            gIndices[place] = Int64(lists.mRows[team.query, slot])
        for slot in range(team.thread, count, size):
            equal += Int32(score_key(lists.mScores[team.query, slot], order) == last)

        padding_won = last <= -order.format.infinity  # or may have: it beats a NaN distance
        if (team_sum(team, equal, size) > 1) | padding_won:
            sort_from(
                team, lists, count, Int64(OPEN) if padding_won else floor_of(last), size, order
            )
            for place in range(team.thread, k, size):
                gValues[place] = bits_of(key_in(team.sKeys[place]), order).bitcast(Float32)
                gIndices[place] = Int64(index_in(team.sKeys[place]))
        else:
            for place in range(team.thread, k, size):
                if tied(gValues, place, place + 1, order):
                    a, b = gIndices[place], gIndices[place + 1]
                    gIndices[place], gIndices[place + 1] = cutlass.min(a, b), cutlass.max(a, b)


@cute.jit
def launch(
    scores: Int64,
    rows: Int64,
    counts: Int64,
    values: Int64,
    indices: Int64,
    q: Int32,
    k: Int32,
    capacity: Int32,
    stream: CUstream,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Change `topk`'s results in place."""
    lists = lists_at(scores, rows, counts, q, capacity)
    mValues = matrix(values, row_major(q, k), Float32)
    mIndices = matrix(indices, row_major(q, k), Int64)
    for i in cutlass.range_constexpr(len(TEAM_SIZES)):
        if suits(TEAM_SIZES[i], lists):
            finish_kernel(lists, mValues, mIndices, TEAM_SIZES[i], variant.order).launch(
                **launch_of_teams(TEAM_SIZES[i], lists), stream=stream, use_pdl=variant.dependent
            )
