"""Online softmax in the CuTe DSL (write it)

Write the kernel, for rows of any length and any alignment.

Budget: two coalesced passes over `mX`, at most 64 registers, no local memory, and at
most 4 barriers however long the row is.

Save, then run check("online_in_cute") in the lesson.
Stuck? Run hint("online_in_cute").
"""

import operator

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32

THREADS = 256


@cute.kernel
def online_cute_kernel(mX: cute.Tensor, mY: cute.Tensor) -> None:
    """Block r, of `THREADS` threads, writes the softmax of row r."""
    raise NotImplementedError


@cute.jit
def online_in_cute(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """Fill `mY` with the softmax of each row of `mX`. Both are float32."""
    grid = (mX.shape[0], 1, 1)
    online_cute_kernel(mX, mY).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)
