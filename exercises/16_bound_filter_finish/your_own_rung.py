"""The last rung is yours (meet the budget)

Write `four_groups`, and the kernel that it launches, a block of `THREADS` threads
for each row. It must keep the contract on every row, hard ones too. Use any of the
ladder's steps: those that you are likely to want are imported.

Budget: on ordinary rows of 4,096 with k = 112, at most 1.5 k survivors a row may be
written to `shared.survivors`. One group for each thread lets through about 2.3 k.
Those rows must need no search, so `x` gets few requests.

Save, then run check("your_own_rung") in the lesson.
Stuck? Run hint("your_own_rung").
"""

from functools import partial, reduce

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute

from course_lib.examples.ladder.bins import bin_of, bin_shift, block_range
from course_lib.examples.ladder.bounds import lower_edge
from course_lib.examples.ladder.filters import count_kept, filter_again, keep_marked, settle
from course_lib.examples.ladder.finishes import finish_by_counting
from course_lib.examples.ladder.tiles import (
    LARGEST,
    THREADS,
    TILE,
    VECTOR,
    allocate,
    answer_for,
    load_tile,
    require,
    tile_for,
)
from course_lib.topk.cute_helpers import atomic_add, best_key


@cute.jit
def four_groups(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """The best k, up to 128, of each float32 row. A row is whole vectors, and at most one tile."""
    raise NotImplementedError
