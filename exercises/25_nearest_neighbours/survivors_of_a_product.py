"""An epilogue that filters (write it)

Write a kernel, and this launcher for it. `mQ` and `mC` are bfloat16, with static
shapes. Any design passes that makes the right lists.

Save, then run check("survivors_of_a_product") in the lesson.
Stuck? Run hint("survivors_of_a_product").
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
    raise NotImplementedError
