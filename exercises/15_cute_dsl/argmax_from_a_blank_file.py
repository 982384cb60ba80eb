"""A whole kernel of your own (write it)

Write `argmax`, with a kernel and a launcher of your own design. `x` is a float32
matrix of any shape, with no NaN. A row's elements lie side by side, but need
not start on a multiple of 16 bytes. Of equal maxima, the first wins.

Budget: `x` is read about once, by coalesced loads. After the first call, no shape
makes it compile again.

Save, then run check("argmax_from_a_blank_file") in the lesson.
Stuck? Run hint("argmax_from_a_blank_file").
"""

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64
from cutlass.cute.runtime import from_dlpack


def argmax(x: torch.Tensor, indices: torch.Tensor) -> None:
    """Fill the int64 `indices` with the column of each row's first maximum. `x` is float32."""
    raise NotImplementedError
