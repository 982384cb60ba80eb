"""From PyTorch to a launch (solution)

A compiled launcher serves every call that agrees with its examples on all that was
static. With dynamic layouts that leaves the dtype, the number of modes, and which
of them has stride 1. The grid is worked out afresh at each call, by the compiled
launcher.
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
    rows, columns = mX.shape
    grid = (cute.ceil_div(columns, THREADS), rows, 1)
    add_bias_kernel(mX, mBias, mY).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)


def add_bias(x: torch.Tensor, bias: torch.Tensor, y: torch.Tensor) -> None:
    """`y = x + bias`, on PyTorch's current stream. What it compiles, it keeps in `compiled`."""
    tensors = [from_dlpack(t).mark_layout_dynamic(leading_dim=t.ndim - 1) for t in (x, bias, y)]
    stream = CUstream(torch.cuda.current_stream().cuda_stream)
    if x.dtype not in compiled:
        compiled[x.dtype] = cute.compile(launch_add_bias, *tensors, stream)
    compiled[x.dtype](*tensors, stream)
