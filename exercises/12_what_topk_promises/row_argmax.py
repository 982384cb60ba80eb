"""An exact top-1 in one pass (meet the budget)

This kernel keeps the contract for k = 1. It reads a row once to find the best key,
and again to find the first index that has it. `pack` and `unpack_index` are
imported for you, and `lowest(tl.int64)` is the least int64.

Budget: one pass over `x`.

Save, then run check("row_argmax") in the lesson.
Stuck? Run hint("row_argmax").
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
    best = tl.full((BLOCK,), lowest(tl.int32), tl.int32)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        keys = float_key(tl.load(x + row * n + j, mask=j < n))
        best = tl.where(j < n, tl.maximum(best, keys), best)
    best_key = tl.max(best, axis=0)
    first = tl.full((BLOCK,), n, tl.int32)
    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        keys = float_key(tl.load(x + row * n + j, mask=j < n))
        first = tl.where((j < n) & (keys == best_key), tl.minimum(first, j), first)
    tl.store(out + row, tl.min(first, axis=0))


def row_argmax(x: torch.Tensor, block: int = 1024) -> torch.Tensor:
    """The contract's top-1 index for each row of a float32 matrix."""
    rows, n = x.shape
    out = torch.empty(rows, dtype=torch.int64, device=x.device)
    row_argmax_kernel[(rows,)](ConstTensorWrapper(x.contiguous()), out, n, BLOCK=block)
    return out
