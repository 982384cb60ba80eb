"""Spend little on the scores that lose (solution)

The usual score now costs one `max`. A warp still enters the slow part if any of its
lanes must, so a group should be small enough for all 32 lanes' to fail together.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32

from course_lib.examples.nearest.product import (
    THREADS,
    TILE_M,
    TILE_N,
    Source,
    sources,
    tile_of_scores,
)


@cute.jit
def append(lists: tuple[cute.Tensor, ...], query: Int32, score: Float32, row: Int32) -> None:
    """Count a survivor, and add it to its query's list if there is room."""
    mScores, mRows, mCounts = lists
    slot = cute.arch.atomic_add(mCounts.iterator + query, Int32(1))
    if slot < mScores.shape[1]:
        mScores[query, slot], mRows[query, slot] = score, row


@cute.jit
def sift(
    rScores: cute.Tensor,
    cScores: cute.Tensor,
    bound: Float32,
    lists: tuple[cute.Tensor, ...],
    n: cutlass.Constexpr[int],
) -> None:
    """`append` those of a query's 32 scores that reach `bound`, and whose row is below `n`."""
    for first in cutlass.range_constexpr(0, 32, 8):
        best = rScores[first]
        for j in cutlass.range_constexpr(first + 1, first + 8):
            best = cute.arch.fmax(best, rScores[j])
        if best >= bound:
            for j in cutlass.range_constexpr(first, first + 8):
                query, row = cScores[j]
                if rScores[j] >= bound and row < n:
                    append(lists, query, rScores[j], row)


@cute.kernel
def sifting_kernel(
    queries: Source,
    corpus: Source,
    mBounds: cute.Tensor,
    lists: tuple[cute.Tensor, ...],
    n: cutlass.Constexpr[int],
) -> None:
    """A tile for each CTA."""
    query_tile, corpus_tile, _ = cute.arch.block_idx()
    tXrX, tXcX = tile_of_scores(queries, corpus, query_tile, corpus_tile)
    for i in cutlass.range_constexpr(2):
        query = tXcX[i, 0][0]
        if query < cute.size(mBounds):
            sift(tXrX[i, None], tXcX[i, None], mBounds[query], lists, n)


@cute.jit
def sift_survivors(
    mQ: cute.Tensor,
    mC: cute.Tensor,
    mBounds: cute.Tensor,
    mScores: cute.Tensor,
    mRows: cute.Tensor,
    mCounts: cute.Tensor,
    stream: CUstream,
) -> None:
    """The same lists as `keep_survivors` makes."""
    q, n = mQ.shape[0], mC.shape[0]
    grid = (cute.ceil_div(q, TILE_M), cute.ceil_div(n, TILE_N), 1)
    kernel = sifting_kernel(*sources(mQ, mC), mBounds, (mScores, mRows, mCounts), n)
    kernel.launch(grid=grid, block=(THREADS, 1, 1), stream=stream)
