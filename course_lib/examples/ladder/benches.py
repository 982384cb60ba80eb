"""Small kernels that each run one step of the ladder alone, and write down what it gave."""

from functools import partial

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.ladder.bins import BINS_A_LANE, counts_before
from course_lib.examples.ladder.bounds import bound_by_ranking
from course_lib.examples.ladder.filters import filter_again, mark, search
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.many_tiles import dealt_tile
from course_lib.examples.ladder.tiles import (
    THREADS,
    VECTOR,
    WARP,
    allocate,
    answer_for,
    column_of,
    load_tile,
    thread,
    tile_layout,
)
from course_lib.topk.cute_helpers import floor_of


@cute.kernel
def copy_tile_kernel(x: cute.Tensor, copy: cute.Tensor) -> None:
    tile = tile_layout(cute.size(x) // (THREADS * VECTOR))
    words = load_tile(x, tile, 0)
    for value in cutlass.range_constexpr(len(words)):
        copy[column_of(value, tile, 0)] = words[value].bitcast(cutlass.Float32)


@cute.jit
def copy_tile(x: cute.Tensor, copy: cute.Tensor) -> None:
    """Load one row as a tile, and put every score back where the layout says it came from."""
    copy_tile_kernel(x, copy).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))


@cute.kernel
def hear_bound_kernel(maxima: cute.Tensor, heard: cute.Tensor, rank: Int32) -> None:
    heard[thread()] = bound_by_ranking(maxima[thread()], rank, allocate())


@cute.jit
def hear_bound(maxima: cute.Tensor, heard: cute.Tensor, rank: Int32) -> None:
    """Every thread offers one key, and writes down the bound that it is told."""
    hear_bound_kernel(maxima, heard, rank).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))


@cute.kernel
def scan_bins_kernel(counts: cute.Tensor, totals: cute.Tensor) -> None:
    histogram = allocate().histogram
    histogram[thread()] = counts[thread()]
    cute.arch.sync_threads()
    if thread() < WARP:
        before = counts_before(histogram)
        for i in cutlass.range_constexpr(BINS_A_LANE):
            totals[BINS_A_LANE * thread() + i] = before[i]


@cute.jit
def scan_bins(counts: cute.Tensor, totals: cute.Tensor) -> None:
    """Put a histogram in shared memory, and have one warp scan it."""
    scan_bins_kernel(counts, totals).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))


@cute.kernel
def mark_rows_kernel(x: cute.Tensor, masks: cute.Tensor, bound: Int32) -> None:
    masks[thread()] = mark([x[thread(), i].bitcast(Int32) for i in range(x.shape[1])], bound)


@cute.jit
def mark_rows(x: cute.Tensor, masks: cute.Tensor, bound: Int32) -> None:
    """A thread for each row of up to 32 scores."""
    mark_rows_kernel(x, masks, bound).launch(grid=(1, 1, 1), block=(x.shape[0], 1, 1))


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


@cute.kernel
def first_tile_kernel(columns: cute.Tensor, tiles: cutlass.Constexpr[int]) -> None:
    tile = dealt_tile(tiles)
    for value in range(columns.shape[1]):
        columns[thread(), value] = column_of(value, tile, 0)


@cute.jit
def first_tile(columns: cute.Tensor, tiles: cutlass.Constexpr[int]) -> None:
    """Write down the column of each (thread, value) in the first of a row's `tiles` tiles."""
    first_tile_kernel(columns, tiles).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))
