"""Two instructions a score (solution)

"Not less than" is true for a greater score, an equal one and a NaN, and the GPU
has it as one instruction. The two zeros compare equal, as the contract wants.
Setting the bit is a second instruction, done or not by a flag, with no branch.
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
    least = bits_of(bound, LARGEST).bitcast(Float32)
    mask = Int32(0)
    for i in cutlass.range_constexpr(len(words)):
        if not words[i].bitcast(Float32) < least:  # Unlike `>=`, this is true for a NaN.
            mask |= Int32(1) << i
    return mask


@cute.kernel
def mark_rows_kernel(x: cute.Tensor, masks: cute.Tensor, bound: Int32) -> None:
    masks[thread()] = mark([x[thread(), i].bitcast(Int32) for i in range(x.shape[1])], bound)


@cute.jit
def mark_rows(x: cute.Tensor, masks: cute.Tensor, bound: Int32) -> None:
    """A thread for each row of up to 32 scores."""
    mark_rows_kernel(x, masks, bound).launch(grid=(1, 1, 1), block=(x.shape[0], 1, 1))
