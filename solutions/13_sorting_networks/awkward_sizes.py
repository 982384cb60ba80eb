"""Fix a kernel that only likes powers of two (solution)

With the lowest key, padding can at best tie with a real element, and it loses the
tie because its index is higher. The rounded sizes shape the tiles; only the true
sizes may reach an address.
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import bitonic_topk, float_key, lowest, pack, unpack_index


@triton.jit
def short_rows_kernel(
    x: tl.const, indices: tl.tensor, n: int, k: int, N: tl.constexpr, K: tl.constexpr
) -> None:
    """Store the indices of the k largest of this program's row of n, best first."""
    row = tl.program_id(0)
    i = tl.arange(0, N)[None, :]
    scores = tl.load(x + row * n + i, mask=i < n, other=0.0)
    keys = tl.where(i < n, float_key(scores), lowest(tl.int32))
    best = bitonic_topk(pack(keys, i), K)
    rank = tl.arange(0, K)[None, :]
    tl.store(indices + row * k + rank, unpack_index(best), mask=rank < k)


def short_rows_topk(x: torch.Tensor, k: int) -> torch.Tensor:
    """The indices of the k largest of each row, by one network over the whole row."""
    rows, n = x.shape
    indices = torch.empty(rows, k, dtype=torch.int64, device=x.device)
    sizes = triton.next_power_of_2(n), triton.next_power_of_2(k)
    short_rows_kernel[(rows,)](ConstTensorWrapper(x), indices, n, k, *sizes)
    return indices
