"""A short cut for so few scores that launches take all the time: every row survives.

There is no bound and no atomic, since a row's slot in a list is just its number.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers.threads import wait_for_input
from course_lib.topk.neighbours.variant import TILE_K, TILE_N, Variant

from . import metrics, pipeline, product
from .lists import entry_for, lists_at
from .matrices import Source, rows_of, source_of


@cute.kernel
def scores_kernel(
    queries: Source,
    corpus: Source,
    mQ: cute.Tensor,
    mKeys: cute.Tensor,  # (query, corpus row)
    variant: cutlass.Constexpr[Variant],
) -> None:
    """A CTA for each tile of the scores."""
    pipe = pipeline.allocate_pipeline(cutlass.memory.SmemAllocator(), mQ.shape[1], variant)
    pipeline.open_pipeline(pipe, True, variant)
    wait_for_input(variant.dependent)
    query_tile, tile, _ = cute.arch.block_idx()
    if pipeline.warpgroup_index() >= variant.warpgroups:
        gC = cute.local_tile(corpus.coordinates, (TILE_N, TILE_K), (None, None))
        product.supply(pipe, queries, corpus, gC, Int32(1), Int32(1), variant)
    else:
        tCcX, (q, n) = product.my_coordinates(variant), mKeys.shape
        mine = [query_tile * variant.tile_m + tCcX[i, 0][0] for i in range(2)]
        terms = product.query_terms(mQ, mine, variant)
        tCrX = product.multiply(pipe, Int32(0), variant)
        for i in cutlass.range_constexpr(2):
            for j in cutlass.range_constexpr(cute.size(tCrX, mode=[1])):
                score = metrics.with_query_term(tCrX[i, j], terms[i], variant.metric)
                row = tile * TILE_N + tCcX[i, j][1]
                if (mine[i] < q) & (row < n):
                    mKeys[mine[i], row] = entry_for(score, row, variant.order)


@cute.jit
def launch(
    queries: Int64, corpus: Int64, q: Int32, n: Int32, d: Int32,
    query_stride: Int64, corpus_stride: Int64, workspace: Int64,
    stream: CUstream, variant: cutlass.Constexpr[Variant],
) -> None:  # fmt: skip
    """Fill lists of n slots."""
    mQ = rows_of(queries, q, d, query_stride, variant)
    mC = rows_of(corpus, n, d, corpus_stride, variant)
    sources = source_of(mQ, variant.tile_m, variant), source_of(mC, TILE_N, variant)
    grid = cute.ceil_div(q, variant.tile_m), cute.ceil_div(n, TILE_N)
    scores_kernel(*sources, mQ, lists_at(workspace, q, n).mKeys, variant).launch(
        **pipeline.launch_of(*grid, variant), stream=stream
    )
