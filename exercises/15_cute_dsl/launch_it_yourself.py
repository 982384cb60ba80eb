"""From PyTorch to a launch (write it)

The kernel is finished. Write the two functions that lead to it: `launch_add_bias`,
which chooses the grid, and `add_bias`, which takes torch tensors. All three
tensors have one dtype, float32 or float16, and `x` may be a slice of a wider
matrix.

Budget: once `add_bias` has seen a dtype, no shape makes it compile again.

Save, then run check("launch_it_yourself") in the lesson.
Stuck? Run hint("launch_it_yourself").
"""

from typing import Any

import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass.cute.runtime import from_dlpack

THREADS = 128


compiled: dict[Any, Any] = {}


@cute.kernel
def add_bias_kernel(mX: cute.Tensor, mBias: cute.Tensor, mY: cute.Tensor) -> None:
    """One thread an element. Block (b, r) takes the b-th run of `THREADS` columns of row r."""
    thread, _, _ = cute.arch.thread_idx()
    block, row, _ = cute.arch.block_idx()
    column = block * THREADS + thread
    if column < mX.shape[1]:
        mY[row, column] = mX[row, column] + mBias[column]


@cute.jit
def launch_add_bias(mX: cute.Tensor, mBias: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """Launch `add_bias_kernel` on `stream`, with enough blocks for all of `mX`."""
    raise NotImplementedError


def add_bias(x: torch.Tensor, bias: torch.Tensor, y: torch.Tensor) -> None:
    """`y = x + bias`, on PyTorch's current stream. What it compiles, it keeps in `compiled`."""
    raise NotImplementedError
