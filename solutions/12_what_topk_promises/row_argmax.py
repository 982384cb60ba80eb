"""An exact top-1 in one pass (solution)

The greatest packed integer has the best key and, among those, the lowest index, so
a plain maximum is the whole algorithm. Positions past the end never enter it, so no
padding can win, even in a row of minus infinities.
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import float_key, lowest, pack, unpack_index


@triton.jit
def row_argmax_kernel(x: tl.const, out: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
    """Store the index of the best element of this program's row in `out[row]`."""
    row = tl.program_id(0)
    best = tl.full((BLOCK,), lowest(tl.int64), tl.int64)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        keys = float_key(tl.load(x + row * n + j, mask=j < n))
        best = tl.where(j < n, tl.maximum(best, pack(keys, j)), best)
    tl.store(out + row, unpack_index(tl.max(best, axis=0)))


def row_argmax(x: torch.Tensor, block: int = 1024) -> torch.Tensor:
    """The contract's top-1 index for each row of a float32 matrix."""
    rows, n = x.shape
    out = torch.empty(rows, dtype=torch.int64, device=x.device)
    row_argmax_kernel[(rows,)](ConstTensorWrapper(x.contiguous()), out, n, BLOCK=block)
    return out
