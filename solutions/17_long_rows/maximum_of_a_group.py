"""The first look (solution)

No warp needs another, so there is no shared memory and no barrier, and the card can
run as many of these warps as it has room for. The maxima are stored as scores, so
that choosing the best of them is an ordinary top-k.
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
