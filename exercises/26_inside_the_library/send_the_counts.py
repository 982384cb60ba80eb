"""Tell the whole cluster (meet the budget)

Write `first_places_kernel`. A cluster of `BLOCKS` blocks, each one warp, serves row
`block_idx()[1]`. Block b has kept `mKept[row, b]` survivors, and may read no other
count from global memory. It needs the place for its first survivor in a joint list:
write the sum of the earlier blocks' counts to `mFirst[row, b]`.

Budget: one barrier, which is too few to read another block's memory safely. Send.

Save, then run check("send_the_counts") in the lesson.
Stuck? Run hint("send_the_counts").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from course_lib.examples.library_kernels import BLOCKS
from course_lib.topk.cute_helpers import warp_sum


@cute.kernel
def first_places_kernel(mKept: cute.Tensor, mFirst: cute.Tensor) -> None:
    """Block b of cluster c reads `mKept[c, b]`, and writes the sum of the counts before it."""
    raise NotImplementedError


@cute.jit
def first_places(mKept: cute.Tensor, mFirst: cute.Tensor, stream: CUstream) -> None:
    """A cluster for each row of `mKept`, and a block of one warp for each of its counts."""
    first_places_kernel(mKept, mFirst).launch(
        grid=(BLOCKS, mKept.shape[0], 1), block=(32, 1, 1), cluster=(BLOCKS, 1, 1), stream=stream
    )
