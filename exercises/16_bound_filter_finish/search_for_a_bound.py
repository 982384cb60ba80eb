"""The way out (write it)

Write `search`. Bounds here are whole candidates, so each step up in the bound drops
at most one survivor, and a bound that fits always exists. The first may be far too
high, or far too low. Bisect: `floor_of(Int32(LOWEST_KEY))` is below every
candidate, `floor_of(Int32(-LOWEST_KEY))` is above them all, and
`halfway(low, high)` finds the middle without overflowing. The survivors of your
last attempt are the ones that get finished.

Save, then run check("search_for_a_bound") in the lesson.
Stuck? Run hint("search_for_a_bound").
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
    raise NotImplementedError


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
