"""A mass that no order can change (meet the budget)

Write a kernel and its launcher, `row_masses`. A token's weight is
`Int64(cute.math.exp2(logit - best, fastmath=True) * float(UNIT))`, where `mBest`
has each row's best logit. Add up each row's weights in `mMass`, which is `Int64`
and starts at 0. Rows have any length. Let several blocks share a long one.

Budget: one request to `mMass` for each 256 logits of a row, or part of 256.

Save, then run check("row_masses") in the lesson.
Stuck? Run hint("row_masses").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32


UNIT = 2**38  # the weight of a row's best token


@cute.jit
def row_masses(mX: cute.Tensor, mBest: cute.Tensor, mMass: cute.Tensor, stream: CUstream) -> None:
    """Add `Int64(2 ** (mX[r, j] - mBest[r]) * UNIT)`, for every j, to `mMass[r]`."""
    raise NotImplementedError
