"""Count votes in registers (solution)

Every counter is offered the vote, and only one takes it. That is eight times the
arithmetic, which a memory-bound kernel has to spare, and every index is a constant. With
hundreds of labels it would not pay, and the counters would go in shared memory.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.measuring.in_cute import LABELS, THREADS


@cute.kernel
def votes_kernel(mLabels: cute.Tensor, mVotes: cute.Tensor) -> None:
    pixel = cute.arch.block_idx()[0] * THREADS + cute.arch.thread_idx()[0]
    if pixel < mLabels.shape[1]:
        rVotes = cute.make_rmem_tensor(LABELS, Int32)
        rVotes.fill(0)
        for voter in range(mLabels.shape[0]):
            label = mLabels[voter, pixel]
            for each in cutlass.range_constexpr(LABELS):
                rVotes[each] += Int32(label == each)
        for each in cutlass.range_constexpr(LABELS):
            mVotes[each, pixel] = rVotes[each]


@cute.jit
def count_votes(mLabels: cute.Tensor, mVotes: cute.Tensor) -> None:
    """`mVotes[label, pixel]` is how many rows of `mLabels` give that pixel that label."""
    blocks = cute.ceil_div(mLabels.shape[1], THREADS)
    votes_kernel(mLabels, mVotes).launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1))
