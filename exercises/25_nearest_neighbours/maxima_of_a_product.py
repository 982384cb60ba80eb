"""An epilogue that keeps maxima (write it)

Write the kernel that `score_maxima` launches, with a CTA for each tile. A group is
the 32 rows of a tile whose scores one thread holds: group `4 * tile + lane % 4`.
`mMaxima[query, group]` is its best score. Rows from `n` on do not count.

Save, then run check("maxima_of_a_product") in the lesson.
Stuck? Run hint("maxima_of_a_product").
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
    raise NotImplementedError


@cute.jit
def score_maxima(mQ: cute.Tensor, mC: cute.Tensor, mMaxima: cute.Tensor, stream: CUstream) -> None:
    """`mMaxima` has a row for each query, and four columns for each tile of the corpus."""
    q, n = mQ.shape[0], mC.shape[0]
    grid = (cute.ceil_div(q, TILE_M), cute.ceil_div(n, TILE_N), 1)
    maxima_kernel(*sources(mQ, mC), mMaxima, n).launch(
        grid=grid, block=(THREADS, 1, 1), stream=stream
    )
