"""The way out (solution)

Each attempt halves the range of 64-bit numbers that is left, so no row needs more
than about 64, and ties are told apart by their indices. Every thread gets the same
`total`, so all go round the loop together and reach the same barriers.
"""

from collections.abc import Callable
from functools import partial

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.examples.ladder.filters import filter_again, halfway
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.tiles import CAPACITY, THREADS, allocate, answer_for
from course_lib.topk.cute_helpers import LOWEST_KEY, floor_of


@cute.jit
def search(attempt: cutlass.Constexpr[Callable[[Int64], Int32]], bound: Int64, k: Int32) -> Int32:
    """Try bounds, starting with `bound`, until from k to `CAPACITY` survive. Returns how many.

    `attempt(bound)` filters the row, and returns the number of candidates that reach `bound`.
    """
    low, high = floor_of(Int32(LOWEST_KEY)), floor_of(Int32(-LOWEST_KEY))
    total = attempt(bound)
    while (total < k) | (total > CAPACITY):
        if total < k:
            high = bound
        else:
            low = bound
        bound = halfway(low, high)
        total = attempt(bound)
    return total


@cute.kernel
def search_from_kernel(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, key: Int32
) -> None:
    answer, shared = answer_for(cute.arch.block_idx()[0], x, values, indices), allocate()
    total = search(partial(filter_again, answer.row, shared), floor_of(key), values.shape[1])
    finish_by_counting(answer, total, shared)


@cute.jit
def search_from(x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, key: Int32) -> None:
    """A top-k whose first bound is `key`, however bad a guess that is."""
    kernel = search_from_kernel(x, values, indices, key)
    kernel.launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1))
