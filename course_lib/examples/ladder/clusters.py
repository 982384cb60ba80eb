"""A cluster of up to 8 blocks shares a row, a tile each. It needs compute capability 9.0."""

from functools import reduce

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from course_lib.examples.ladder.bounds import bound_by_histogram
from course_lib.examples.ladder.filters import keep_marked
from course_lib.examples.ladder.many_tiles import PIECE, dealt_tile, finish_row, tiles_in
from course_lib.examples.ladder.tiles import (
    CAPACITY,
    LARGEST,
    THREADS,
    TILE,
    Shared,
    allocate,
    answer_for,
    load_tile,
    require,
    thread,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import best_key

MOST_BLOCKS = 8


def sync_cluster() -> None:
    """A barrier for every thread of the cluster."""
    cute_helpers.cluster_arrive()
    cute_helpers.cluster_wait()


def read_number(array: cute.Tensor, index: Int32 | int, block: int) -> Int32:
    """`array[index]`, an `Int32`, from the shared memory of the cluster's block `block`."""
    return cute_helpers.read_remote(array, index, block)[0]


def read_candidate(array: cute.Tensor, index: Int32, block: int) -> Int64:
    """The same for an `Int64`."""
    low, high = cute_helpers.read_remote(array, index, block, 2)
    return (Int64(high) << 32) | Int64(Uint32(low))


@cute.jit
def agree_on_bound(mine: Int32, shared: Shared, blocks: cutlass.Constexpr[int]) -> Int32:
    """The least of the blocks' bounds."""
    board = shared.board
    if thread() == 0:
        board[THREADS] = mine
    sync_cluster()
    return reduce(cutlass.min, [read_number(board, THREADS, block) for block in range(blocks)])


@cute.jit
def pool(shared: Shared, blocks: cutlass.Constexpr[int]) -> Int32:
    """Block 0 adds the other blocks' survivors to its own, as far as there is room.

    Returns how many survived in the whole cluster, with or without room.
    """
    survivors = shared.survivors
    counts = [read_number(shared.kept, 0, block) for block in range(blocks)]
    total = counts[0]
    for block in cutlass.range_constexpr(1, blocks):
        for slot in range(thread(), cutlass.min(counts[block], CAPACITY - total), THREADS):
            survivors[total + slot] = read_candidate(survivors, slot, block)
        total += counts[block]
    return total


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
    sync_cluster()  # A block's shared memory vanishes when it ends.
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
