"""Safe, and wrong (find the bug)

This top-k never writes out of bounds, and is right on random rows. On a row where
more than `CAPACITY` scores reach the bound, it loses winners without a word,
although `settle` is there to catch just that. Find out why it does not.

Budget: an ordinary row needs no search, so `x` gets few requests.

Save, then run check("lost_winners") in the lesson.
Stuck? Run hint("lost_winners").
"""

from collections.abc import Callable
from functools import partial

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.examples.ladder.bounds import bound_by_histogram
from course_lib.examples.ladder.filters import keep, mark, search, start_again
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.tiles import (
    CAPACITY,
    LARGEST,
    THREADS,
    TILE,
    Shared,
    allocate,
    answer_for,
    candidate_at,
    column_of,
    load_tile,
    require,
    thread,
    tile_for,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import best_key, floor_of


@cute.jit
def keep_marked(
    words: list[Int32],
    row: cute.Tensor,
    tile: cute.Layout,
    start: Int32,
    bound: Int32,
    shared: Shared,
) -> None:
    """Mark the survivors, take all their slots at once, and only then visit them."""
    survivors, mask = shared.survivors, mark(words, bound)
    if mask != 0:
        slot = cute_helpers.atomic_add(shared.kept, 0, cute_helpers.count_bits(mask))
        while (mask != 0) & (slot < CAPACITY):
            value = cute_helpers.highest_bit(mask)
            # Registers cannot be indexed at run time, so the score comes from the cache.
            survivors[slot] = candidate_at(row, column_of(value, tile, start))
            mask ^= Int32(1) << value
            slot += 1


@cute.jit
def count_kept(shared: Shared) -> Int32:
    """Wait for the block's filter to end. Returns the count."""
    cute.arch.sync_threads()
    return cutlass.min(shared.kept[0], CAPACITY)


@cute.jit
def filter_again(row: cute.Tensor, shared: Shared, bound: Int64) -> Int32:
    """A slow, exact pass: keep the *candidates* that reach `bound`, and return their number."""
    start_again(shared)
    for column in range(thread(), cute.size(row), THREADS):
        candidate = candidate_at(row, column)
        if candidate >= bound:
            keep(candidate, shared)
    return count_kept(shared)


@cute.jit
def settle(
    total: Int32, attempt: cutlass.Constexpr[Callable[[Int64], Int32]], bound: Int32, k: Int32
) -> Int32:
    """Make sure that the survivors include all k winners, and return how many there then are."""
    if (total < k) | (total > CAPACITY):
        total = search(attempt, floor_of(bound), k)
    return total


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
def counting_finish(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """A survivor is compared only with those in its own bin."""
    three_steps(x, values, indices, stream, (bound_by_histogram, keep_marked, finish_by_counting))
