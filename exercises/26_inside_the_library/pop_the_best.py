"""Short rows, with no barrier (meet the budget)

Write `pop_the_best`, and the kernel that it launches. The lowest column wins a tie,
as ever, and a row may have any length up to 256. `cute.recast_tensor(mX, Int16)`
gives the scores' bits, and `key_of(Int32(bits), Order(BF16, largest=True))` a key
that fits in 16 bits.

Budget: no barrier, and each score is read once.

Save, then run check("pop_the_best") in the lesson.
Stuck? Run hint("pop_the_best").
"""

from functools import reduce

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int16, Int32, Int64

from course_lib.topk.cute_helpers import key_of, warp_max
from course_lib.topk.formats import BF16, Order


@cute.jit
def pop_the_best(mX: cute.Tensor, mIndices: cute.Tensor, stream: CUstream) -> None:
    """Fill `mIndices` with the columns of each bfloat16 row's k best scores, best first.

    A row has at most 256 scores, and k is at most 32.
    """
    raise NotImplementedError
