"""Step 3, in two ways: give each of `total` survivors its place, and write the first k."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from course_lib.examples.ladder.bins import (
    BINS_A_LANE,
    bin_of,
    bin_shift,
    block_range,
    counts_before,
)
from course_lib.examples.ladder.tiles import THREADS, WARP, Answer, Shared, thread, write
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import LOWEST_KEY, key_in


@cute.jit
def count_better(candidate: Int64, rivals: cute.Tensor, first: Int32, end: Int32) -> Int32:
    """How many of `rivals[first:end]` beat `candidate`."""
    better = Int32(0)
    for slot in range(first, end):
        better += Int32(rivals[slot] > candidate)
    return better


@cute.jit
def finish_by_ranking(answer: Answer, total: Int32, shared: Shared) -> None:
    """A survivor's place is the number of survivors that beat it."""
    for slot in range(thread(), total, THREADS):
        candidate = shared.survivors[slot]
        write(answer, count_better(candidate, shared.survivors, 0, total), candidate)


@cute.jit
def sort_into_bins(total: Int32, shared: Shared) -> tuple[Int32, Uint32]:
    """Copy the survivors to `binned`, bin by bin. Returns the `high` and `shift` of the bins.

    Afterwards bin b is `binned[starts[b]:counts[b]]`.
    """
    survivors, counts, starts, binned = shared[3:]
    high, low = Int32(LOWEST_KEY), Int32(-LOWEST_KEY)
    for slot in range(thread(), total, THREADS):
        key = key_in(survivors[slot])
        high, low = cutlass.max(high, key), cutlass.min(low, key)
    high, low = block_range(high, low, shared.board)
    shift = bin_shift(high, low)

    for slot in range(thread(), total, THREADS):  # Count.
        cute_helpers.atomic_add(counts, bin_of(key_in(survivors[slot]), high, shift), 1)
    cute.arch.sync_threads()
    if thread() < WARP:  # Scan. A bin's counter becomes its next free place.
        before = counts_before(counts)
        for i in cutlass.range_constexpr(BINS_A_LANE):
            starts[BINS_A_LANE * thread() + i] = before[i]
            counts[BINS_A_LANE * thread() + i] = before[i]
    cute.arch.sync_threads()
    for slot in range(thread(), total, THREADS):  # Scatter.
        candidate = survivors[slot]
        place = cute_helpers.atomic_add(counts, bin_of(key_in(candidate), high, shift), 1)
        binned[place] = candidate
    cute.arch.sync_threads()
    return high, shift


@cute.jit
def finish_by_counting(answer: Answer, total: Int32, shared: Shared) -> None:
    """A survivor's place is its bin's start, plus the few in its own bin that beat it."""
    high, shift = sort_into_bins(total, shared)
    for slot in range(thread(), total, THREADS):
        candidate = shared.binned[slot]
        bin = bin_of(key_in(candidate), high, shift)
        first, end = shared.starts[bin], shared.counts[bin]
        write(answer, first + count_better(candidate, shared.binned, first, end), candidate)
