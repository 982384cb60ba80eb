"""Lesson 16's last rung: four groups for each thread, and so a tighter bound."""

from functools import partial, reduce

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute

from course_lib.examples.ladder.bins import bin_of, bin_shift, block_range
from course_lib.examples.ladder.bounds import lower_edge
from course_lib.examples.ladder.filters import count_kept, filter_again, keep_marked, settle
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    TILE,
    VECTOR,
    allocate,
    answer_for,
    load_tile,
    require,
    tile_for,
)
from course_lib.topk.cute_helpers import atomic_add, best_key


@cute.kernel
def _four_groups_kernel(x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor) -> None:
    answer, k = answer_for(cute.arch.block_idx()[0], x, values, indices), values.shape[1]
    shared, tile = allocate(), tile_for(x.shape[1])
    words = load_tile(answer.row, tile, 0)

    maxima = [best_key(words[first::VECTOR], LARGEST) for first in range(VECTOR)]
    best = reduce(cutlass.max, maxima)
    high, low = block_range(best, best, shared.board)  # 128 maxima reach `low`, so k do
    for key in maxima:
        if key >= low:
            atomic_add(shared.histogram, bin_of(key, high, bin_shift(high, low)), 1)
    cute.arch.sync_threads()
    bound = lower_edge(k, high, low, shared.histogram)

    keep_marked(words, answer.row, tile, 0, bound, shared)
    total = settle(count_kept(shared), partial(filter_again, answer.row, shared), bound, k)
    finish_by_counting(answer, total, shared)


@cute.jit
def four_groups(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """The best k, up to 128, of each float32 row. A row is whole vectors, and at most one tile."""
    require(x, values.shape[1], TILE)
    kernel = _four_groups_kernel(x, values, indices)
    kernel.launch(grid=(x.shape[0], 1, 1), block=(THREADS, 1, 1), stream=stream)
