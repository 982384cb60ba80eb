"""A complete top-k in the CuTe DSL, from a blank file (write it)

Write `cute_topk`, and the kernel that it launches. The answer must keep the
contract for float32, bfloat16 and float16, in both directions, for any k up to
256. A row has stride 1, but may have any length and start at any element.

Budget, on a long row of ordinary scores: 1.5 passes over `mX`, in at most one
request for every 256 bytes. Any design that meets it passes. The lesson has a plan.

Save, then run check("cute_topk_from_scratch") in the lesson.
Stuck? Run hint("cute_topk_from_scratch").
"""

from functools import reduce
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int16, Int32, Int64

from course_lib.topk.cute_helpers import (
    LOWEST_KEY,
    atomic_add,
    best_key,
    floor_of,
    index_in,
    key_of,
    pack,
    warp_sum,
)
from course_lib.topk.formats import BF16, FP16, FP32, Order


@cute.jit
def cute_topk(
    mX: cute.Tensor,
    mValues: cute.Tensor,
    mIndices: cute.Tensor,
    largest: cutlass.Constexpr[bool],
    stream: CUstream,
) -> None:
    """Fill the (rows, k) `mValues` and `mIndices` with the best of each row of `mX`. k <= 256."""
    raise NotImplementedError
