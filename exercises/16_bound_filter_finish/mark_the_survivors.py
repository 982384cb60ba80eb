"""Two instructions a score (write it)

Write `mark`. `words` is a Python list of the bits of up to 32 scores, and `bound`
is a key. Turn the *bound* into a float, once, with `bits_of(bound, LARGEST)` and
`.bitcast(Float32)`, and compare floats. Do not work out a key for each score.

Mind the contract: a NaN reaches every bound. And write a bit as `Int32(1) << i`,
because Python's `1 << 31` does not fit an `Int32`.

Save, then run check("mark_the_survivors") in the lesson.
Stuck? Run hint("mark_the_survivors").
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

from course_lib.examples.ladder.tiles import LARGEST, thread
from course_lib.topk.cute_helpers import bits_of


@cute.jit
def mark(words: list[Int32], bound: Int32) -> Int32:
    """A mask with bit i set if score i of `words` reaches the key `bound`.

    If the bound is NaN's key, it may set other bits as well.
    """
    raise NotImplementedError


@cute.kernel
def mark_rows_kernel(x: cute.Tensor, masks: cute.Tensor, bound: Int32) -> None:
    masks[thread()] = mark([x[thread(), i].bitcast(Int32) for i in range(x.shape[1])], bound)


@cute.jit
def mark_rows(x: cute.Tensor, masks: cute.Tensor, bound: Int32) -> None:
    """A thread for each row of up to 32 scores."""
    mark_rows_kernel(x, masks, bound).launch(grid=(1, 1, 1), block=(x.shape[0], 1, 1))
