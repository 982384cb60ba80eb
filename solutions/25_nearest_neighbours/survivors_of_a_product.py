"""An epilogue that filters (solution)

A query's survivors turn up in many CTAs, and an atomic in global memory is the one
thing that they can all agree through. It gives each survivor a slot of its own,
and its total says afterwards whether there was room for all.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32

from course_lib.examples.nearest.product import (
    THREADS,
    TILE_M,
    TILE_N,
    Source,
    sources,
    tile_of_scores,
)


@cute.kernel
def _survivors_kernel(
    queries: Source,
    corpus: Source,
    mBounds: cute.Tensor,
    mScores: cute.Tensor,
    mRows: cute.Tensor,
    mCounts: cute.Tensor,
    n: cutlass.Constexpr[int],
) -> None:
    query_tile, corpus_tile, _ = cute.arch.block_idx()
    tXrX, tXcX = tile_of_scores(queries, corpus, query_tile, corpus_tile)
    q, capacity = mScores.shape
    for i in cutlass.range_constexpr(2):
        query = tXcX[i, 0][0]
        if query < q:
            bound = mBounds[query]
            for j in cutlass.range_constexpr(32):
                score, row = tXrX[i, j], tXcX[i, j][1]
                if score >= bound and row < n:
                    slot = cute.arch.atomic_add(mCounts.iterator + query, Int32(1))
                    if slot < capacity:
                        mScores[query, slot], mRows[query, slot] = score, row


@cute.jit
def keep_survivors(
    mQ: cute.Tensor,
    mC: cute.Tensor,
    mBounds: cute.Tensor,
    mScores: cute.Tensor,
    mRows: cute.Tensor,
    mCounts: cute.Tensor,
    stream: CUstream,
) -> None:
    """List, in any order, the rows of `mC` whose score for query i is `mBounds[i]` or more.

    `mScores` and `mRows` are (queries, capacity). `mCounts` starts at 0, and counts every
    survivor, even those for which there is no room.
    """
    q, n = mQ.shape[0], mC.shape[0]
    grid = (cute.ceil_div(q, TILE_M), cute.ceil_div(n, TILE_N), 1)
    kernel = _survivors_kernel(*sources(mQ, mC), mBounds, mScores, mRows, mCounts, n)
    kernel.launch(grid=grid, block=(THREADS, 1, 1), stream=stream)
