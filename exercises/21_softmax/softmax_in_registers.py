"""Softmax in the CuTe DSL, from a blank file (write it)

Write the function, its launcher and its kernel. `x` is a float32 or bfloat16 matrix with
up to 8,192 columns. A row's elements lie side by side, but it may start anywhere.
Launch on PyTorch's current stream.

Budget: one coalesced pass over `x`, and no local memory. A new number of rows must not
compile anything.

Save, then run check("softmax_in_registers") in the lesson.
Stuck? Run hint("softmax_in_registers").
"""

import operator

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32
from cutlass.cute.runtime import from_dlpack

THREADS = 256


def softmax_in_registers(x: torch.Tensor, y: torch.Tensor) -> None:
    """Fill `y`, which has the shape and the dtype of `x`, with the softmax of each row."""
    raise NotImplementedError
