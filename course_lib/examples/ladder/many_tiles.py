"""Lesson 17's first rungs. One block streams a long row through its registers, tile by tile."""

import math
from functools import partial

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.ladder.bounds import bound_by_histogram
from course_lib.examples.ladder.filters import count_kept, filter_again, keep_marked, settle
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    TILE,
    VECTOR,
    WARP,
    Answer,
    Shared,
    allocate,
    answer_for,
    load_tile,
    require,
    tile_for,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import LOWEST_KEY, best_key

PIECE = WARP * VECTOR  # The scores that a warp loads with one request.


def tiles_in(x: cute.Tensor) -> int:
    return -(-x.shape[1] // TILE)


def dealt_tile(tiles: int) -> cute.Layout:
    """(thread, value) -> column, for tile 0 of a row that is dealt out to `tiles` tiles in pieces.

    Tile t has the same layout, and starts at column `t * PIECE`.
    """
    pieces = cute.make_layout((PIECE, TILE // PIECE), stride=(1, PIECE * tiles))
    return cute.composition(pieces, tile_for(TILE))


def sample_rank(k: int, tiles: int) -> int:
    """More of the k winners than one tile is likely to hold: its share, and 4 deviations.

    >>> sample_rank(64, 8), sample_rank(64, 1)
    (21, 64)
    """
    share = k / tiles
    return min(k, math.ceil(share + 4 * math.sqrt(share)) + 1)


@cute.jit
def finish_row(answer: Answer, total: Int32, bound: Int32, shared: Shared) -> None:
    """The end of lesson 16's best rung: check the count, and sort the survivors."""
    attempt = partial(filter_again, answer.row, shared)
    finish_by_counting(answer, settle(total, attempt, bound, cute.size(answer.values)), shared)


@cute.kernel
def read_twice_kernel(x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor) -> None:
    answer = answer_for(cute.arch.block_idx()[0], x, values, indices)
    row, shared, tile = answer.row, allocate(), tile_for(TILE)

    best = Int32(LOWEST_KEY)
    for start in range(0, x.shape[1], TILE):
        best = cutlass.max(best, best_key(load_tile(row, tile, start), LARGEST))
    bound = bound_by_histogram(best, values.shape[1], shared)
    for start in range(0, x.shape[1], TILE):
        keep_marked(load_tile(row, tile, start), row, tile, start, bound, shared)
    finish_row(answer, count_kept(shared), bound, shared)


@cute.jit
def read_twice(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """One pass for the maxima, and another for the filter."""
    require(x, values.shape[1])
    kernel = read_twice_kernel(x, values, indices)
    kernel.launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1), stream=stream)


@cute.kernel
def sampled_kernel(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, dependent: cutlass.Constexpr[bool]
) -> None:
    answer, tiles = answer_for(cute.arch.block_idx()[0], x, values, indices), tiles_in(x)
    row, shared, tile = answer.row, allocate(), dealt_tile(tiles)
    if cutlass.const_expr(dependent):
        cute_helpers.let_next_kernel_start()
        cute_helpers.wait_for_earlier_kernels()

    sample = load_tile(row, tile, 0)
    rank = sample_rank(values.shape[1], tiles)
    bound = bound_by_histogram(best_key(sample, LARGEST), rank, shared)
    keep_marked(sample, row, tile, 0, bound, shared)
    for start in range(PIECE, tiles * PIECE, PIECE):
        keep_marked(load_tile(row, tile, start), row, tile, start, bound, shared)
    finish_row(answer, count_kept(shared), bound, shared)


@cute.jit
def sampled_bound(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """Guess the bound from the first tile, and read the row once."""
    require(x, values.shape[1])
    kernel = sampled_kernel(x, values, indices, False)
    kernel.launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1), stream=stream)
