"""There and back by TMA (write it)

Write `tma_relu`, and a kernel for it to launch on `stream`. A CTA loads a box by
TMA, changes it in shared memory, and stores it by TMA. No thread may load or
store global memory itself. You will need no predicate, though the matrix is not
made of whole boxes.

Save, then run check("relu_by_tma") in the lesson.
Stuck? Run hint("relu_by_tma").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int64
from cutlass.cute.nvgpu import cpasync
from cutlass.memory import SmemAllocator


@cute.jit
def tma_relu(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """Y = max(X, 0), in float32. The shape is any, and rows start on multiples of 16 bytes."""
    raise NotImplementedError
