"""Finish: the best k of each list, in order, by the last step of `topk`'s select kernel.

That step sorts survivors by score and column. Here a survivor's column is its corpus row, so ties
go to the lowest row, in whatever order the CTAs filled the list.

The same kernel makes the bounds. If a list holds only some of the rows, because it is a sample or
it overflowed, then its last winner is the bound for the next attempt.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_backend.kernels.rows import Answer, answer_of, row_of
from course_lib.topk.cute_backend.kernels.select.counting_sort import sort_into_bins
from course_lib.topk.cute_backend.kernels.select.finish import Outcome, write_ranked
from course_lib.topk.cute_backend.kernels.select.storage import Shared, shared_bytes
from course_lib.topk.cute_backend.kernels.select.survivors import Survivors, clear_counts
from course_lib.topk.cute_backend.kernels.select.team import gather_warps, sync_block, team_number
from course_lib.topk.cute_backend.variants import Select
from course_lib.topk.cute_helpers import LOWEST_KEY, bits_of, index_in, key_in, warp_max, warp_min
from course_lib.topk.cute_helpers.threads import thread, wait_for_input
from course_lib.topk.neighbours.variant import MOST_SLOTS, TEAM_SIZES

from .lists import CLOSED, OPEN, Lists, entry_for, lists_at
from .matrices import matrix, row_major

LOADS = 4  # entries that a thread asks for before it waits for any


@cute.jit
def load_survivors(gKeys: cute.Tensor, count: Int32, smem: Shared, config: Select) -> Survivors:
    """Bring a list to shared memory. A sample that does not fit is folded, into larger groups."""
    kept, best, low = cutlass.min(count, smem.capacity), Int32(LOWEST_KEY), Int32(-LOWEST_KEY)
    rKeys = cute.make_rmem_tensor(LOADS, Int64)
    for first in cutlass.range(thread(), kept, LOADS * config.threads, unroll=1):
        slots = [first + i * config.threads for i in range(LOADS)]
        rKeys.fill(OPEN)
        for fold in cutlass.range(0, count, kept, unroll=1):
            for i in cutlass.range_constexpr(LOADS):
                key = gKeys[cutlass.min(fold + slots[i], count - 1)]  # no branch, so loads overlap
                rKeys[i] = cutlass.max(rKeys[i], key if fold + slots[i] < count else Int64(OPEN))
        for i in cutlass.range_constexpr(LOADS):
            if slots[i] < kept:
                score = key_in(rKeys[i])
                smem.survivors[0, slots[i]] = index_in(rKeys[i])
                smem.survivors[1, slots[i]] = bits_of(score, config.order)
                best, low = cutlass.max(best, score), cutlass.min(low, score)
    best, low = gather_warps([warp_max(best), warp_min(low)], smem, config)
    return Survivors(kept, warp_max(best), warp_min(low), Boolean(False))


@cute.jit
def write_best(
    gKeys: cute.Tensor, count: Int32, n: Int32, answer: Answer, smem: Shared, config: Select
) -> None:
    """The best of a list's first `count` entries, which come from a corpus of n rows."""
    row = row_of(cute.make_layout(n), config.order, None)._replace(gX=None)  # it is stored nowhere
    clear_counts(smem)
    if thread() == 0:
        smem.fullest[0] = smem.equalised[0] = 0
    survivors = load_survivors(gKeys, count, smem, config)
    inside = sort_into_bins(survivors, answer.k, row, smem, config)
    outcome = Outcome(survivors, proved=Boolean(True), inside=inside, written=Boolean(False))
    write_ranked(outcome, answer, row, smem, config)


@cute.kernel
def finish_kernel(
    lists: Lists,
    mValues: cute.Tensor,  # (query, place): the bits of each score
    mIndices: cute.Tensor,  # (query, place)
    n: Int32,
    sampled: Boolean,  # every slot is filled, by the sample or with all the scores
    config: cutlass.Constexpr[Select],
) -> None:
    """A team for each query. It leaves the list empty, with a bound for whatever comes next."""
    q, capacity = lists.mKeys.shape
    query, smem = team_number(config), Shared(config, cutlass.min(capacity, MOST_SLOTS))
    wait_for_input(config.dependent)
    bound, count = Int64(CLOSED), capacity
    if query < q:
        bound = Int64(OPEN)
        if ~sampled:
            bound, count = lists.mBounds[query], lists.mCounts[query]
    if bound != CLOSED:
        gKeys = lists.mKeys[query, None]
        answer = answer_of(mValues, mIndices, query, ordered=Boolean(True))
        if count >= answer.k:
            write_best(gKeys, cutlass.min(count, capacity), n, answer, smem, config)
        sync_block(config)
        if thread() == 0:
            if count < answer.k:  # the bound was too bold
                bound = Int64(OPEN)
            elif sampled | (count > capacity):
                score, row = answer.values[answer.k - 1], answer.indices[answer.k - 1]
                bound = entry_for(score.bitcast(Float32), Int32(row), config.order)
            else:  # the count has proved the answer
                bound = Int64(CLOSED)
            lists.mBounds[query], lists.mCounts[query] = bound, 0


@cute.jit
def launch(
    workspace: Int64, values: Int64, indices: Int64, q: Int32, n: Int32,
    k: Int32, capacity: Int32, threads: Int32, sampled: Int32,
    stream: CUstream, team: cutlass.Constexpr[Select],
) -> None:  # fmt: skip
    """`threads` is one of `TEAM_SIZES`. All are compiled, so that no new size has to wait."""
    mValues = matrix(values, row_major(q, k), Int32)
    mIndices = matrix(indices, row_major(q, k), Int64)
    lists = lists_at(workspace, q, capacity)
    for i in cutlass.range_constexpr(len(TEAM_SIZES)):
        config = team._replace(threads=TEAM_SIZES[i])
        if threads == TEAM_SIZES[i]:
            finish_kernel(lists, mValues, mIndices, n, sampled != 0, config).launch(
                grid=(cute.ceil_div(q, config.teams), 1, 1),
                block=(config.threads, config.teams, 1),
                smem=config.teams * shared_bytes(config, cutlass.min(capacity, MOST_SLOTS)),
                use_pdl=config.dependent,
                stream=stream,
            )
