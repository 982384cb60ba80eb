"""A kernel that starts too early (find the bug)

`second_look_kernel` is a dependent launch, and it does wait for the kernels before
it. But on a GPU it sometimes filters with the bound of the *previous call*. Fix it,
and keep the launches dependent.

Budget: an ordinary row needs no search, so `x` gets few requests.

Save, then run check("early_start") in the lesson.
Stuck? Run hint("early_start").
"""

from functools import partial

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.ladder.filters import count_kept, keep_marked, settle
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.many_tiles import sampled_kernel
from course_lib.examples.ladder.second_look import (
    AT_ONCE,
    filter_groups_again,
    group_layout,
    group_maxima,
    start_of,
)
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    WARP,
    WARPS,
    allocate,
    answer_for,
    load_tile,
    require,
    thread,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import key_of


@cute.kernel
def second_look_kernel(
    x: cute.Tensor,
    values: cute.Tensor,
    indices: cute.Tensor,
    best_maxima: cute.Tensor,
    best_groups: cute.Tensor,
    dependent: cutlass.Constexpr[bool],
) -> None:
    number, k = cute.arch.block_idx()[0], values.shape[1]
    answer, groups = answer_for(number, x, values, indices), best_groups[number, None]
    row, shared, tile = answer.row, allocate(), group_layout()
    cute.arch.sync_threads()
    bound = key_of(best_maxima[number, k - 1].bitcast(Int32), LARGEST)
    if cutlass.const_expr(dependent):
        cute_helpers.wait_for_earlier_kernels()

    for first in range(thread() // WARP * AT_ONCE, k, WARPS * AT_ONCE):
        starts = [start_of(groups, first + i, row) for i in range(AT_ONCE)]
        loaded = [load_tile(row, tile, start) for start in starts]
        for i in cutlass.range_constexpr(AT_ONCE):
            keep_marked(loaded[i], row, tile, starts[i], bound, shared)
    attempt = partial(filter_groups_again, row, groups, shared)
    finish_by_counting(answer, settle(count_kept(shared), attempt, bound, k), shared)


@cute.jit
def maxima_first(
    x: cute.Tensor,
    values: cute.Tensor,
    indices: cute.Tensor,
    maxima: cute.Tensor,
    best_maxima: cute.Tensor,
    best_groups: cute.Tensor,
    stream: cuda.CUstream,
    dependent: cutlass.Constexpr[bool] = False,
) -> None:
    """Three launches. `maxima` has `groups_in(n)` columns, and the next two are like the answer.

    With `dependent`, which needs compute capability 9.0, each gets ready during the one before.
    """
    require(x, values.shape[1])
    require(maxima, values.shape[1])
    how = dict(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1), stream=stream, use_pdl=dependent)
    group_maxima(x, maxima, stream, dependent)
    sampled_kernel(maxima, best_maxima, best_groups, dependent).launch(**how)
    second_look_kernel(x, values, indices, best_maxima, best_groups, dependent).launch(**how)


@cute.jit
def dependent_launch(
    x: cute.Tensor,
    values: cute.Tensor,
    indices: cute.Tensor,
    maxima: cute.Tensor,
    best_maxima: cute.Tensor,
    best_groups: cute.Tensor,
    stream: cuda.CUstream,
) -> None:
    """`maxima_first`, with the gaps between its launches closed."""
    maxima_first(x, values, indices, maxima, best_maxima, best_groups, stream, True)
