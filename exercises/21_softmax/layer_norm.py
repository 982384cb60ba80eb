"""Layer norm, from a blank file (write it)

Write the function, its launcher and its kernel in the CuTe DSL. `x` is as it was for
`softmax_in_registers`, but finite. `weight` and `bias` are contiguous, with an element
for each column. All four tensors have the same dtype.

Budget: one coalesced pass over `x`, and no local memory. A new number of rows must not
compile anything.

Save, then run check("layer_norm") in the lesson.
Stuck? Run hint("layer_norm").
"""

import operator

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32
from cutlass.cute.runtime import from_dlpack

THREADS = 256


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, y: torch.Tensor) -> None:
    """`y = (x - mean) / sqrt(variance + 1e-5) * weight + bias`, by each row's mean and variance."""
    raise NotImplementedError
