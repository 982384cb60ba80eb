"""The first look (meet the budget)

Write `write_maximum`, which the 32 lanes of a warp call together. Group g is the
`GROUP` columns from `g * GROUP` on, and may hang over the row's end, or lie wholly
past it. `load_tile` with `group_layout()` takes care of that. A NaN is the best
score. `best_key(words, LARGEST)` is a lane's best key, `cute_helpers.warp_max` a
warp's, and `bits_of(key, LARGEST)` turns it back into a score's bits.

Budget: two requests for each group, and no barrier.

Save, then run check("maximum_of_a_group") in the lesson.
Stuck? Run hint("maximum_of_a_group").
"""

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

from course_lib.examples.ladder.many_tiles import PIECE
from course_lib.examples.ladder.second_look import GROUP
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    VECTOR,
    WARP,
    WARPS,
    load_tile,
    thread,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import best_key, bits_of


def group_layout() -> cute.Layout:
    """(thread, value) -> column in a group. Each warp has a whole group, so their stride is 0."""
    shape = ((WARP, WARPS), (VECTOR, GROUP // PIECE))
    return cute.make_layout(shape, stride=((VECTOR, 0), (1, PIECE)))


@cute.jit
def write_maximum(row: cute.Tensor, group: Int32, maxima: cute.Tensor) -> None:
    """One warp sets `maxima[group]` to the best score of that group of `row`."""
    raise NotImplementedError


@cute.kernel
def maxima_kernel(x: cute.Tensor, maxima: cute.Tensor, dependent: cutlass.Constexpr[bool]) -> None:
    if cutlass.const_expr(dependent):
        cute_helpers.let_next_kernel_start()
    group, groups = cute.arch.block_idx()[0] * WARPS + thread() // WARP, maxima.shape[1]
    write_maximum(x[group // groups, None], group % groups, maxima[group // groups, None])


@cute.jit
def group_maxima(
    x: cute.Tensor,
    maxima: cute.Tensor,
    stream: cuda.CUstream,
    dependent: cutlass.Constexpr[bool] = False,
) -> None:
    grid = (cute.size(maxima) // WARPS, 1, 1)
    maxima_kernel(x, maxima, dependent).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)
