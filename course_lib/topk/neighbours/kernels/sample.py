"""Bound: score a sample of the corpus, and keep the best of each thread's 32 scores.

The r-th best of a query's maxima is reached by at least r rows of the sample, and so by about
r x `spacing` rows of the corpus.

A group shows only its best, so good rows must not share one. But a corpus sorted by topic keeps
its good rows together. So the corpus is cut into 128 strips, and a tile takes one row from each:
neighbours fall into different tiles. For TMA that is just another layout of the same memory.

A corpus may also hold a million copies of a row. So each maximum comes with its row, and a bound
that is tied many times over names a row too: of the ties, only those up to it survive.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

from course_lib.topk.cute_helpers import floor_of
from course_lib.topk.formats import Order
from course_lib.topk.neighbours.variant import HARMLESS_TIES, QUAD, TILE_K, TILE_N, WARP, Variant

from . import metrics, product
from .lists import THREADS, Lists, kth_best, lists_at, score_key
from .matrices import Source, matrix, row_major, rows_of, source_of


def best_and_first(rX: cute.Tensor, cX: cute.Tensor, largest: bool) -> tuple[Float32, Int32]:
    """The best of a thread's scores for one query, and the first row of the tile that has it."""
    places = range(cute.size(rX))
    best, first = metrics.best_of([rX[j] for j in places], largest), Int32(0)
    for j in reversed(places):
        worse = rX[j] < best if largest else rX[j] > best
        first = cutlass.select_(worse, first, Int32(j // 2 * 2 * QUAD + j % 2))
    return best, cX[0][1] + first


@cute.kernel
def sample_kernel(
    queries: Source,
    strips: Source,  # (strip, column, row of the strip)
    groups: Lists,  # a slot for each tile and each lane of a quad
    length: Int32,
    spacing: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Write each group's maximum, which still lacks the query's term, and its first row."""
    q, d = queries.coordinates.shape
    pipe = product.allocate_pipeline(cutlass.memory.SmemAllocator(), d, variant)
    product.open_pipeline(pipe, True, variant)
    cute.arch.griddepcontrol_wait()
    cute.arch.griddepcontrol_launch_dependents()
    query_tile = cute.arch.block_idx()[0]
    turns = product.tiles_of_this_cta(groups.mScores.shape[1] // QUAD)

    if product.is_producer(variant):
        gC = cute.local_tile(strips.coordinates, (TILE_N, TILE_K), (0, None, None))
        gC = cute.make_tensor(gC.iterator, cute.select(gC.layout, [0, 1, 3, 2]))
        product.produce(pipe, queries, strips, gC, query_tile, turns, spacing, variant)
    elif product.warpgroup_index() == variant.warpgroups:
        if cutlass.const_expr(variant.norm_warps > 0):
            for turn in range(turns):
                product.hand_over(pipe, turn, product.corpus_terms(pipe, turn, variant), variant)
    else:
        tCcX = product.my_coordinates(variant)
        mine = [query_tile * variant.tile_m + tCcX[i, 0][0] for i in range(2)]
        for turn in range(turns):
            tCrX, tile = product.multiply(pipe, turn, variant), product.tile_at(turn)
            slot = tile * QUAD + cute.arch.lane_idx() % QUAD
            for i in cutlass.range_constexpr(2):
                best, strip = best_and_first(tCrX[i, None], tCcX[i, None], variant.order.largest)
                if mine[i] < q:
                    groups.mScores[mine[i], slot] = best
                    groups.mRows[mine[i], slot] = strip * length + product.one_of(tile, spacing)


@cute.kernel
def bound_kernel(
    groups: Lists, mBest: cute.Tensor, mBounds: cute.Tensor, order: cutlass.Constexpr[Order]
) -> None:
    """A warp for each query makes a packed key of `topk`'s choice, and empties the query's list."""
    cute.arch.griddepcontrol_wait()
    cute.arch.griddepcontrol_launch_dependents()
    query = cute.arch.block_idx()[0] * (THREADS // WARP) + cute.arch.warp_idx()
    if query < mBest.shape[0]:
        rank = mBest.shape[1] - HARMLESS_TIES
        key = score_key(mBest[query, rank - 1], order)
        bound = floor_of(key)
        if key == score_key(mBest[query, mBest.shape[1] - 1], order):
            count, ties = groups.mScores.shape[1], (bound, floor_of(key + 1) - 1)
            bound = kth_best(groups, query, count, rank, *ties, order)
        if cute.arch.lane_idx() == 0:
            mBounds[query], groups.mCounts[query] = bound, 0


@cute.jit
def launch(
    queries: Int64,
    corpus: Int64,
    q: Int32,
    n: Int32,
    d: Int32,
    query_stride: Int64,
    corpus_stride: Int64,
    maxima: Int64,
    rows: Int64,
    counts: Int64,
    length: Int32,
    tiles: Int32,
    spacing: Int32,
    splits: Int32,
    stream: CUstream,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Of a strip's `length` rows, the sample takes `tiles`: one of each `spacing`."""
    mQ = rows_of(queries, q, d, query_stride, variant)
    mC = rows_of(corpus, n, d, corpus_stride, variant)
    layout = cute.make_layout((TILE_N, d, length), stride=(length * mC.stride[0], 1, mC.stride[0]))
    sample_kernel(
        source_of(mQ, variant.tile_m, variant),
        source_of(cute.make_tensor(mC.iterator, layout), TILE_N, variant),
        lists_at(maxima, rows, counts, q, tiles * QUAD),
        length,
        spacing,
        variant,
    ).launch(
        **product.launch_of(cute.ceil_div(q, variant.tile_m), splits, variant),
        stream=stream,
        use_pdl=variant.dependent,
    )


@cute.jit
def launch_bound(
    maxima: Int64,
    rows: Int64,
    counts: Int64,
    best: Int64,
    bounds: Int64,
    q: Int32,
    tiles: Int32,
    rank: Int32,
    stream: CUstream,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """`best` holds each query's greatest `rank + HARMLESS_TIES` maxima, in order."""
    bound_kernel(
        lists_at(maxima, rows, counts, q, tiles * QUAD),
        matrix(best, row_major(q, rank + HARMLESS_TIES), Float32),
        matrix(bounds, cute.make_layout(q), Int64),
        variant.order,
    ).launch(
        grid=(cute.ceil_div(q, THREADS // WARP), 1, 1),
        block=(THREADS, 1, 1),
        stream=stream,
        use_pdl=variant.dependent,
    )
