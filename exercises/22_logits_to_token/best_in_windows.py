"""A top-1 whose time follows the lengths (meet the budget)

Write a kernel and its launcher, `best_in_windows`. Row r's window starts at column
`mStarts[r]`, which is from 0 to N. It has `mLengths[r]` scores, or fewer if the
row ends first. Write to `mPlaces[r]` where its greatest score first stands,
counted from the window's start, or -1 if it is empty. Scores may be -inf, but
not NaN.

Budget: read at most twice the sectors that the windows lie in.

Save, then run check("best_in_windows") in the lesson.
Stuck? Run hint("best_in_windows").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32


@cute.jit
def best_in_windows(
    mX: cute.Tensor,
    mStarts: cute.Tensor,
    mLengths: cute.Tensor,
    mPlaces: cute.Tensor,
    stream: CUstream,
) -> None:
    """Where in row r's window its greatest score first stands, or -1 if the window is empty."""
    raise NotImplementedError
