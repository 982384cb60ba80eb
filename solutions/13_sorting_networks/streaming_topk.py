"""Read a long row once (solution)

An element that is not among the best K so far never will be, so K registers are
all the memory that the kernel needs. Packed keys are all different, so the order
in which they meet cannot change who wins a tie.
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
    start = 0
    while start < n:
        newcomers = bitonic_topk(load_packed(row, start, n, TILE), K)
        best = bitonic_merge(tl.maximum(best, reverse(newcomers)), K)
        start += TILE
    tl.store(indices + tl.program_id(0) * K + tl.arange(0, K)[None, :], unpack_index(best))


def streaming_topk(x: torch.Tensor, k: int, tile: int = 256) -> torch.Tensor:
    """The indices of the k largest of each row, however long. k is a power of two, up to `tile`."""
    rows, n = x.shape
    indices = torch.empty(rows, k, dtype=torch.int64, device=x.device)
    warps = max(1, tile // 256)
    streaming_kernel[(rows,)](ConstTensorWrapper(x), indices, n, k, tile, num_warps=warps)
    return indices
