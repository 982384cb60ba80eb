"""The filter's epilogue: from a tile of scores in registers to a few entries in the lists.

At D = 128 the tensor cores make a score in the time of eight ordinary instructions, and the
epilogue must leave most of those unused. So it tests only the best of each group of eight. A group
that passes goes to the warp's queue in shared memory. When that is full, each lane takes one group
and looks at it properly. So the costly part, an atomic in global memory, keeps all 32 lanes busy.
"""

# mypy: disable-error-code="valid-type, name-defined"
# (A `cute.struct` has sizes in its annotations.)

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_helpers import bits_of, key_in, pack
from course_lib.topk.formats import Order
from course_lib.topk.neighbours.variant import QUAD, WARPGROUP, Variant

from . import metrics
from .lists import CLOSED, Lists, entry_for

GROUP = 8  # scores of one query that are tested as one
GROUPS = 4  # of them for each of a thread's two queries, in each tile


class Queue(NamedTuple):
    """The epilogue's shared memory. A warp touches only its own 32 slots and its own 16 queries."""

    sBounds: cute.Tensor  # (query): the least packed key that survives
    sTerms: cute.Tensor  # (query): what its norm brings to its scores
    sGroups: cute.Tensor  # (score of the group, slot)
    sOrigins: cute.Tensor  # (2, slot): a group's query, and its first corpus row


def allocate_queue(smem: Any, variant: Variant) -> Queue:
    """Lay out that memory. A group lies in pairs, so that neighbouring slots share no bank."""
    Range, Align, slots = cute.struct.MemRange, cute.struct.Align, WARPGROUP * variant.warpgroups
    groups = cute.make_layout(((2, GROUP // 2), slots), stride=((1, 2 * slots), 2))

    @cute.struct
    class SharedStorage:
        sBounds: Range[Int64, variant.tile_m]
        sQueryTerms: Range[Float32, variant.tile_m]
        sGroups: Align[Range[Float32, GROUP * slots], 16]
        sOrigins: Align[Range[Int32, 2 * slots], 16]

    storage = smem.allocate(SharedStorage)
    return Queue(
        storage.sBounds.get_tensor(cute.make_layout(variant.tile_m)),
        storage.sQueryTerms.get_tensor(cute.make_layout(variant.tile_m)),
        storage.sGroups.get_tensor(groups),
        storage.sOrigins.get_tensor(cute.make_layout((2, slots))),
    )


def set_thresholds(
    rThresholds: cute.Tensor, queue: Queue, mine: list[Int32], first_row: Int32, order: Order
) -> None:
    """For each of a thread's queries, the worst number that a row from `first_row` on may score."""
    for i, query in enumerate(mine):
        bound, infinity = queue.sBounds[query], order.format.infinity
        must_beat_it = Int32(pack(key_in(bound), first_row) < bound)  # a tie would come too late
        key = cutlass.min(key_in(bound), infinity - must_beat_it) + must_beat_it
        rThresholds[i] = bits_of(cutlass.max(key, -infinity), order).bitcast(Float32)


def groups_that_pass(
    tCrX: cute.Tensor, terms: list[Float32], rThresholds: cute.Tensor, variant: Variant
) -> Int32:
    """A bit for each of the thread's eight groups. A NaN passes, for `drain` to judge."""
    passed, largest = Int32(0), variant.order.largest
    for i in range(2):
        for group in range(GROUPS):
            x = metrics.best_of([tCrX[i, group * GROUP + j] for j in range(GROUP)], largest)
            best = metrics.with_query_term(x, terms[i], variant.metric)
            fails = best < rThresholds[i] if largest else best > rThresholds[i]
            passed |= cutlass.select_(fails, Int32(0), Int32(1 << i * GROUPS + group))
    return passed


@cute.jit
def enqueue(
    queue: Queue, slot: Int32, tCrX: cute.Tensor, tCcX: cute.Tensor, bit: Int32, first_row: Int32
) -> None:
    """Copy the group with this bit. Registers have no run-time index, so each group has a test."""
    tCrGroups = cute.logical_divide(tCrX, (None, GROUP))  # (query, (score, group))
    for i in cutlass.range_constexpr(2):
        for group in cutlass.range_constexpr(GROUPS):
            if bit & 1 << i * GROUPS + group != 0:
                cute.autovec_copy(tCrGroups[i, (None, group)], queue.sGroups[None, slot])
    number = cute.arch.bfind(bit)
    query, row = tCcX[Int32(number // GROUPS), Int32(number % GROUPS) * GROUP]
    queue.sOrigins[0, slot], queue.sOrigins[1, slot] = query, first_row + row


@cute.jit
def drain(
    queue: Queue,
    queued: Int32,
    lists: Lists,
    first_query: Int32,
    n: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Each lane takes a group from the warp's queue, and adds its survivors to their list."""
    slot, capacity = cute.arch.thread_idx()[0], lists.mKeys.shape[1]
    offsets = cute.make_layout((2, GROUP // 2), stride=(1, 2 * QUAD))  # of a group's corpus rows
    mine, overflowed = Int32(0), Boolean(False)
    cute.arch.sync_warp()
    if cute.arch.lane_idx() < queued:
        mine, first_row = queue.sOrigins[0, slot], queue.sOrigins[1, slot]
        bound, term, survivors = queue.sBounds[mine], queue.sTerms[mine], Int32(0)
        for j in cutlass.range_constexpr(GROUP):
            score = metrics.with_query_term(queue.sGroups[j, slot], term, variant.metric)
            row = first_row + offsets(j)  # past the corpus's end, TMA has made rows of zeros
            reaches = entry_for(score, row, variant.order) >= bound
            survivors |= Int32(reaches & (row < n)) << j

        if survivors != 0:
            query, count = first_query + mine, cute.arch.popc(survivors)
            place = cute.arch.atomic_add(lists.mCounts.iterator + query, count, sem="relaxed")
            overflowed = place + count > capacity
            while (survivors != 0) & (place < capacity):
                j = Int32(cute.arch.bfind(survivors))
                score = metrics.with_query_term(queue.sGroups[j, slot], term, variant.metric)
                lists.mKeys[query, place] = entry_for(score, first_row + offsets(j), variant.order)
                survivors, place = survivors ^ 1 << j, place + 1
    cute.arch.sync_warp()
    if overflowed:  # this attempt is lost, so spend no more on it
        cute.arch.atomic_max(queue.sBounds.iterator + mine, Int64(CLOSED), scope="cta")
    cute.arch.sync_warp()
