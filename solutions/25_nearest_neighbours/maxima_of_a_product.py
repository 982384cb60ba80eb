"""An epilogue that keeps maxima (solution)

A group is whatever one thread already holds, so its maximum needs no shuffle and no
shared memory. The coordinates guard both edges: TMA fills the overhang with
zeros, and a score of 0 beats every negative one.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32

from course_lib.examples.nearest.product import (
    THREADS,
    TILE_M,
    TILE_N,
    Source,
    sources,
    tile_of_scores,
)


@cute.kernel
def maxima_kernel(
    queries: Source, corpus: Source, mMaxima: cute.Tensor, n: cutlass.Constexpr[int]
) -> None:
    """Write each query's best score in each group. The corpus has `n` rows."""
    query_tile, corpus_tile, _ = cute.arch.block_idx()
    tXrX, tXcX = tile_of_scores(queries, corpus, query_tile, corpus_tile)
    group = 4 * corpus_tile + cute.arch.lane_idx() % 4
    for i in cutlass.range_constexpr(2):
        query, best = tXcX[i, 0][0], Float32(-Float32.inf)
        for j in cutlass.range_constexpr(32):
            if tXcX[i, j][1] < n:
                best = cute.arch.fmax(best, tXrX[i, j])
        if query < mMaxima.shape[0]:
            mMaxima[query, group] = best


@cute.jit
def score_maxima(mQ: cute.Tensor, mC: cute.Tensor, mMaxima: cute.Tensor, stream: CUstream) -> None:
    """`mMaxima` has a row for each query, and four columns for each tile of the corpus."""
    q, n = mQ.shape[0], mC.shape[0]
    grid = (cute.ceil_div(q, TILE_M), cute.ceil_div(n, TILE_N), 1)
    maxima_kernel(*sources(mQ, mC), mMaxima, n).launch(
        grid=grid, block=(THREADS, 1, 1), stream=stream
    )
