"""Lesson 16's rungs. A block takes a row of at most one tile, and holds it in registers."""

from collections.abc import Callable
from functools import partial, reduce

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.examples.ladder.bounds import bound_by_histogram, bound_by_ranking
from course_lib.examples.ladder.filters import (
    count_kept,
    filter_again,
    keep_marked,
    keep_one_by_one,
    settle,
)
from course_lib.examples.ladder.finishes import finish_by_counting, finish_by_ranking
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    TILE,
    WARP,
    WARPS,
    allocate,
    answer_for,
    column_of,
    load_tile,
    require,
    thread,
    tile_for,
    write,
)
from course_lib.topk.cute_helpers import LOWEST_KEY, best_key, floor_of, key_of, pack


@cute.jit
def best_below(candidates: list[Int64], limit: Int64) -> Int64:
    best = floor_of(Int32(LOWEST_KEY))
    for i in cutlass.range_constexpr(len(candidates)):
        if candidates[i] < limit:
            best = cutlass.max(best, candidates[i])
    return best


@cute.jit
def block_best(candidate: Int64, board: cute.Tensor) -> Int64:
    """Lesson 15's `block_maximum` for candidates, with a second barrier so that it can repeat."""
    for step in cutlass.range_constexpr(5):
        candidate = cutlass.max(candidate, cute.arch.shuffle_sync_bfly(candidate, 1 << step))
    cute.arch.sync_threads()
    if cute.arch.lane_idx() == 0:
        board[thread() // WARP] = candidate
    cute.arch.sync_threads()
    return reduce(cutlass.max, [board[warp] for warp in range(WARPS)])


@cute.kernel
def knock_out_kernel(x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor) -> None:
    answer = answer_for(cute.arch.block_idx()[0], x, values, indices)
    board = cutlass.memory.SmemAllocator().allocate_tensor(Int64, WARPS)
    tile = tile_for(x.shape[1])
    words = load_tile(answer.row, tile, 0)
    mine = [pack(key_of(word, LARGEST), column_of(i, tile, 0)) for i, word in enumerate(words)]

    best = reduce(cutlass.max, mine)
    for place in range(values.shape[1]):
        winner = block_best(best, board)
        if best == winner:  # Only the winner's thread has to look for a new best.
            write(answer, place, winner)
            best = best_below(mine, winner)


@cute.jit
def knock_out(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """Find the best, knock it out, and repeat k times."""
    require(x, values.shape[1], TILE)
    kernel = knock_out_kernel(x, values, indices)
    kernel.launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1), stream=stream)


@cute.kernel
def three_steps_kernel(
    x: cute.Tensor,
    values: cute.Tensor,
    indices: cute.Tensor,
    find_bound: cutlass.Constexpr[Callable],
    keep_survivors: cutlass.Constexpr[Callable],
    finish: cutlass.Constexpr[Callable],
) -> None:
    answer, k = answer_for(cute.arch.block_idx()[0], x, values, indices), values.shape[1]
    shared, tile = allocate(), tile_for(x.shape[1])

    words = load_tile(answer.row, tile, 0)
    bound = find_bound(best_key(words, LARGEST), k, shared)
    keep_survivors(words, answer.row, tile, 0, bound, shared)
    total = settle(count_kept(shared), partial(filter_again, answer.row, shared), bound, k)
    finish(answer, total, shared)


def three_steps(
    x: cute.Tensor,
    values: cute.Tensor,
    indices: cute.Tensor,
    stream: cuda.CUstream,
    steps: tuple[Callable, Callable, Callable],
) -> None:
    require(x, values.shape[1], TILE)
    kernel = three_steps_kernel(x, values, indices, *steps)
    kernel.launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1), stream=stream)


@cute.jit
def bound_and_filter(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """Bound, filter and finish, each in the plainest way."""
    three_steps(x, values, indices, stream, (bound_by_ranking, keep_one_by_one, finish_by_ranking))


@cute.jit
def histogram_bound(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """The maxima are counted, not compared."""
    steps = bound_by_histogram, keep_one_by_one, finish_by_ranking
    three_steps(x, values, indices, stream, steps)


@cute.jit
def mask_filter(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """A loser costs a comparison and a bit."""
    three_steps(x, values, indices, stream, (bound_by_histogram, keep_marked, finish_by_ranking))


@cute.jit
def counting_finish(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """A survivor is compared only with those in its own bin."""
    three_steps(x, values, indices, stream, (bound_by_histogram, keep_marked, finish_by_counting))
