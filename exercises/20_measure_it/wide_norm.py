"""A norm of 256 channels, from a blank file (write it)

Write the launcher and its kernel. `mX` is a row-major float32 matrix with 256 rows and
any number of columns. Its shape is static. Launch on `stream`, so that it can be timed.

Budget: one coalesced pass over `mX`, at most 64 registers, and no local memory.

Save, then run check("wide_norm") in the lesson.
Stuck? Run hint("wide_norm").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32


@cute.jit
def wide_norm(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """`mY` is `mX` with each column divided by its root mean square. There are 256 rows."""
    raise NotImplementedError
