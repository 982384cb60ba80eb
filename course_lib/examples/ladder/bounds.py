"""Step 1, in two ways: a key that at least `rank` of the threads' maxima reach.

Every thread calls with its own `best` key, and all get the same bound.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.examples.ladder.bins import bin_of, bin_shift, block_range, counts_before
from course_lib.examples.ladder.tiles import THREADS, Shared, thread
from course_lib.topk import cute_helpers


@cute.jit
def bound_by_ranking(best: Int32, rank: Int32, shared: Shared) -> Int32:
    """The `rank`-th greatest of the threads' `best` keys, for every thread. The greatest is 1st."""
    board, me = shared.board, thread()
    board[me] = best
    cute.arch.sync_threads()
    ahead = Int32(0)
    for other in range(THREADS):
        theirs = board[other]
        ahead += Int32((theirs > best) | ((theirs == best) & (other < me)))
    if ahead == rank - 1:
        board[THREADS] = best
    cute.arch.sync_threads()
    return board[THREADS]


@cute.jit
def bound_by_histogram(best: Int32, rank: Int32, shared: Shared) -> Int32:
    """The lower edge of the bin that holds the `rank`-th greatest of the threads' `best` keys."""
    high, low = block_range(best, best, shared.board)
    shift = bin_shift(high, low)
    cute_helpers.atomic_add(shared.histogram, bin_of(best, high, shift), 1)
    cute.arch.sync_threads()
    return lower_edge(rank, high, low, shared.histogram)


def lower_edge(rank: Int32, high: Int32, low: Int32, histogram: cute.Tensor) -> Int32:
    """The least key of the bin in which a histogram from `high` to `low` reaches `rank`."""
    # Each warp works out for itself how many bins it takes, which saves a barrier.
    needed = [Int32(before < rank) for before in counts_before(histogram)]
    width = Int64(cute_helpers.warp_sum(sum(needed))) << Int64(bin_shift(high, low))
    return Int32(cutlass.max(Int64(high) - width + 1, Int64(low)))
