"""Read a long row once (meet the budget)

This kernel is right, but reads its row K times. Read it once: take the best K of
each tile and merge them into `best`, with `bitonic_topk` and `bitonic_merge`.

`load_packed` gives a (1, TILE) tile of packed keys, whose padding always loses.
`reverse(tile)` turns each row of a tile back to front.

Save, then run check("streaming_topk") in the lesson.
Stuck? Run hint("streaming_topk").
"""

import torch
import triton
import triton.language as tl

from course_lib.examples.networks import load_packed, reverse
from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import bitonic_merge, bitonic_topk, lowest, unpack_index


@triton.jit
def streaming_kernel(
    x: tl.const, indices: tl.tensor, n: int, K: tl.constexpr, TILE: tl.constexpr
) -> None:
    """Store the indices of the K largest of this program's row of n, best first."""
    row = x + tl.program_id(0) * n
    best = tl.full((1, K), lowest(tl.int64), tl.int64)
    previous = tl.full((), 2**63 - 1, tl.int64)
    for rank in range(K):  # find the greatest that is less than the previous winner
        winner = tl.full((), lowest(tl.int64), tl.int64)
        start = 0
        while start < n:
            packed = load_packed(row, start, n, TILE)
            winner = tl.maximum(winner, tl.max(tl.where(packed < previous, packed, winner)))
            start += TILE
        best = tl.where(tl.arange(0, K)[None, :] == rank, winner, best)
        previous = winner
    tl.store(indices + tl.program_id(0) * K + tl.arange(0, K)[None, :], unpack_index(best))


def streaming_topk(x: torch.Tensor, k: int, tile: int = 256) -> torch.Tensor:
    """The indices of the k largest of each row, however long. k is a power of two, up to `tile`."""
    rows, n = x.shape
    indices = torch.empty(rows, k, dtype=torch.int64, device=x.device)
    warps = max(1, tile // 256)
    streaming_kernel[(rows,)](ConstTensorWrapper(x), indices, n, k, tile, num_warps=warps)
    return indices
