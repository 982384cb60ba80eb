"""Reading from a block that has left (find the bug)

Every write in `cluster_kernel` has a barrier between it and the reads that follow.
Still the kernel is wrong, in a way that a single block never could be. Fix it.

Budget: an ordinary row needs no search, so `x` gets few requests.

Save, then run check("gone_too_soon") in the lesson.
Stuck? Run hint("gone_too_soon").
"""

import cuda.bindings.driver as cuda
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.ladder.bounds import bound_by_histogram
from course_lib.examples.ladder.clusters import MOST_BLOCKS, agree_on_bound, pool, sync_cluster
from course_lib.examples.ladder.filters import keep_marked
from course_lib.examples.ladder.many_tiles import PIECE, dealt_tile, finish_row, tiles_in
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    TILE,
    allocate,
    answer_for,
    load_tile,
    require,
)
from course_lib.topk.cute_helpers import best_key


@cute.kernel
def cluster_kernel(x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor) -> None:
    blocks, block = tiles_in(x), cute.arch.block_idx()[0]
    answer, member = answer_for(block // blocks, x, values, indices), block % blocks
    shared, tile, share_of_k = allocate(), dealt_tile(blocks), -(-values.shape[1] // blocks)

    words = load_tile(answer.row, tile, member * PIECE)
    mine = bound_by_histogram(best_key(words, LARGEST), share_of_k, shared)
    bound = agree_on_bound(mine, shared, blocks)
    keep_marked(words, answer.row, tile, member * PIECE, bound, shared)
    sync_cluster()  # Every block has filtered its tile.
    total = Int32(0)
    if member == 0:
        total = pool(shared, blocks)
    cute.arch.sync_threads()  # The pool is complete.
    if member == 0:
        finish_row(answer, total, bound, shared)


@cute.jit
def cluster_a_row(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """All the row's tiles are loaded at once, each by a block of its own."""
    require(x, values.shape[1], MOST_BLOCKS * TILE)
    blocks = tiles_in(x)
    cluster_kernel(x, values, indices).launch(
        grid=(x.shape[0] * blocks, 1, 1),
        block=(THREADS, 1, 1),
        cluster=(blocks, 1, 1),
        stream=stream,
    )
