"""Bound: score a sample of the corpus, and keep the best of each thread's 32 scores.

The r-th best of a query's maxima is reached by at least r rows of the sample, and so by about
r x `spacing` rows of the corpus.

A group shows only its best, so good rows must not share one. But a corpus sorted by topic keeps
its good rows together. So the corpus is cut into 128 strips, and a tile takes one row from each:
neighbours fall into different tiles. For TMA that is just another layout of the same memory.

A corpus may also hold a million copies of a row. So each maximum is packed with its row, and the
bound names a row too: of the scores that tie with it, only those up to that row survive.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

from course_lib.topk.cute_helpers.threads import wait_for_input
from course_lib.topk.neighbours.variant import QUAD, TILE_K, TILE_N, Variant

from . import metrics, pipeline, product
from .lists import entry_for, lists_at
from .matrices import Source, rows_of, source_of


def best_and_first(rX: cute.Tensor, cX: cute.Tensor, largest: bool) -> tuple[Float32, Int32]:
    """The best of a thread's scores for one query, and the first row of the tile that has it."""
    places = range(cute.size(rX))
    best, first = metrics.best_of([rX[j] for j in places], largest), Int32(0)
    for j in reversed(places):
        same = rX[j].bitcast(Int32) == best.bitcast(Int32)  # as bits, a NaN equals itself
        first = cutlass.select_(same, Int32(j // 2 * 2 * QUAD + j % 2), first)
    return best, cX[0][1] + first


@cute.kernel
def sample_kernel(
    queries: Source,
    strips: Source,  # (strip, column, row of the strip)
    mQ: cute.Tensor,
    mMaxima: cute.Tensor,  # (query, group): a group for each tile and each lane of a quad
    length: Int32,
    spacing: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Write each group's best score, with its row."""
    q, d = mQ.shape
    pipe = pipeline.allocate_pipeline(cutlass.memory.SmemAllocator(), d, variant)
    pipeline.open_pipeline(pipe, True, variant)
    wait_for_input(variant.dependent)
    query_tile = cute.arch.block_idx()[0]
    turns = pipeline.tiles_of_this_cta(mMaxima.shape[1] // QUAD)

    if pipeline.warpgroup_index() >= variant.warpgroups:
        gC = cute.local_tile(strips.coordinates, (TILE_N, TILE_K), (0, None, None))
        gC = cute.make_tensor(gC.iterator, cute.select(gC.layout, [0, 1, 3, 2]))
        product.supply(pipe, queries, strips, gC, turns, spacing, variant)
    else:
        tCcX = product.my_coordinates(variant)
        mine = [query_tile * variant.tile_m + tCcX[i, 0][0] for i in range(2)]
        terms = product.query_terms(mQ, mine, variant)
        for turn in range(turns):
            tCrX, tile = product.multiply(pipe, turn, variant), pipeline.tile_at(turn)
            slot = tile * QUAD + cute.arch.lane_idx() % QUAD
            for i in cutlass.range_constexpr(2):
                best, strip = best_and_first(tCrX[i, None], tCcX[i, None], variant.order.largest)
                score = metrics.with_query_term(best, terms[i], variant.metric)
                row = strip * length + product.one_of(tile, spacing)
                if mine[i] < q:
                    mMaxima[mine[i], slot] = entry_for(score, row, variant.order)


@cute.jit
def launch(
    queries: Int64, corpus: Int64, q: Int32, n: Int32, d: Int32,
    query_stride: Int64, corpus_stride: Int64,
    workspace: Int64, groups: Int32, length: Int32, spacing: Int32, splits: Int32,
    stream: CUstream, variant: cutlass.Constexpr[Variant],
) -> None:  # fmt: skip
    """Of a strip's `length` rows, the sample takes one of each `spacing`."""
    mQ = rows_of(queries, q, d, query_stride, variant)
    mC = rows_of(corpus, n, d, corpus_stride, variant)
    layout = cute.make_layout((TILE_N, d, length), stride=(length * mC.stride[0], 1, mC.stride[0]))
    sample_kernel(
        source_of(mQ, variant.tile_m, variant),
        source_of(cute.make_tensor(mC.iterator, layout), TILE_N, variant),
        mQ,
        lists_at(workspace, q, groups).mKeys,
        length,
        spacing,
        variant,
    ).launch(**pipeline.launch_of(cute.ceil_div(q, variant.tile_m), splits, variant), stream=stream)
