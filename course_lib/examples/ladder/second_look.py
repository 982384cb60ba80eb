"""Maxima first: the whole card reads the row, and one block looks again at its k best groups."""

from functools import partial

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32, Int64

from course_lib.examples.ladder.filters import count_kept, keep, keep_marked, settle, start_again
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.many_tiles import PIECE, sampled_kernel
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    VECTOR,
    WARP,
    WARPS,
    Shared,
    allocate,
    answer_for,
    candidate_at,
    load_tile,
    require,
    thread,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import best_key, bits_of, key_of

GROUP = 256  # Neighbouring scores that share a maximum.
AT_ONCE = 4  # Groups that a warp asks for before it looks at any.


def groups_in(n: int) -> int:
    """How many maxima a row of `n` has: whole blocks' worth, of which the last may be padding."""
    return -(-n // (WARPS * GROUP)) * WARPS


def group_layout() -> cute.Layout:
    """(thread, value) -> column in a group. Each warp has a whole group, so their stride is 0."""
    shape = ((WARP, WARPS), (VECTOR, GROUP // PIECE))
    return cute.make_layout(shape, stride=((VECTOR, 0), (1, PIECE)))


@cute.jit
def write_maximum(row: cute.Tensor, group: Int32, maxima: cute.Tensor) -> None:
    """One warp sets `maxima[group]` to the best score of that group of `row`."""
    words = load_tile(row, group_layout(), group * GROUP)
    key = cute_helpers.warp_max(best_key(words, LARGEST))
    if cute.arch.lane_idx() == 0:
        maxima[group] = bits_of(key, LARGEST).bitcast(Float32)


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


@cute.jit
def start_of(groups: cute.Tensor, which: Int32, row: cute.Tensor) -> Int32:
    """The first column of chosen group number `which`. After the last group, the row's end."""
    start = Int32(cute.size(row))
    if which < cute.size(groups):
        start = Int32(groups[which]) * GROUP
    return start


@cute.jit
def filter_groups_again(
    row: cute.Tensor, groups: cute.Tensor, shared: Shared, bound: Int64
) -> Int32:
    """`filter_again`, for only the chosen groups."""
    start_again(shared)
    for i in range(thread(), cute.size(groups) * GROUP, THREADS):
        candidate = candidate_at(row, start_of(groups, i // GROUP, row) + i % GROUP)
        if candidate >= bound:
            keep(candidate, shared)
    return count_kept(shared)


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
    if cutlass.const_expr(dependent):
        cute_helpers.wait_for_earlier_kernels()

    bound = key_of(best_maxima[number, k - 1].bitcast(Int32), LARGEST)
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
