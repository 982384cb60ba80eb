"""Bound: score a sample of the corpus, and keep the best of each thread's 32 scores.

The r-th best of a query's maxima is reached by at least r rows of the sample, and so by about
r x `spacing` rows of the corpus.

A group shows only its best, so good rows must not share one. But a corpus sorted by topic keeps
its good rows together. So the corpus is cut into 128 strips, and a tile takes one row from each:
neighbours fall into different tiles. For TMA that is just another layout of the same memory.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

from course_lib.topk.neighbours.variant import QUAD, TILE_K, TILE_N, Variant

from . import metrics, product
from .matrices import Source, matrix, rows_of, source_of


@cute.kernel
def sample_kernel(
    queries: Source,
    strips: Source,  # (strip, column, row of the strip)
    mMaxima: cute.Tensor,  # (query, lane of the quad, tile)
    mCounts: cute.Tensor,
    spacing: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Write the maxima, which still lack the query's term, and empty the lists for the filter."""
    q, d = queries.coordinates.shape
    pipe = product.allocate_pipeline(cutlass.memory.SmemAllocator(), d, variant)
    product.open_pipeline(pipe, True, variant)
    cute.arch.griddepcontrol_wait()
    cute.arch.griddepcontrol_launch_dependents()
    query_tile, turns = cute.arch.block_idx()[0], product.tiles_of_this_cta(mMaxima.shape[2])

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
        lane = cute.arch.lane_idx() % QUAD
        for turn in range(turns):
            tCrX = product.multiply(pipe, turn, variant)
            for i in cutlass.range_constexpr(2):
                best = metrics.best_of([tCrX[i, j] for j in range(32)], variant.order.largest)
                if mine[i] < q:
                    mMaxima[mine[i], lane, product.tile_at(turn)] = best
        for i in cutlass.range_constexpr(2):
            if (mine[i] < q) & (lane == 0) & (cute.arch.block_idx()[1] == 0):
                mCounts[mine[i]] = 0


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
    maxima_layout = cute.make_layout((q, QUAD, tiles), stride=(Int64(tiles) * QUAD, 1, QUAD))
    sample_kernel(
        source_of(mQ, variant.tile_m, variant),
        source_of(cute.make_tensor(mC.iterator, layout), TILE_N, variant),
        matrix(maxima, maxima_layout, Float32),
        matrix(counts, cute.make_layout(q), Int32),
        spacing,
        variant,
    ).launch(
        **product.launch_of(cute.ceil_div(q, variant.tile_m), splits, variant),
        stream=stream,
        use_pdl=variant.dependent,
    )
