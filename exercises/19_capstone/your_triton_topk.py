"""A complete top-k in Triton (write it)

Write the device function and the two kernels that `triton_topk` launches. The
answer must keep the contract for float32, bfloat16 and float16, in both
directions, and a long row may be read at most 1.25 times.

Only `triton_topk(x, k, largest)` is checked, so you may change the rest, or
follow a plan of your own. `pack` uses 15 bits for the index unless the key is an
int32.

Save, then run check("your_triton_topk") in the lesson.
Stuck? Run hint("your_triton_topk").
"""

import torch
import triton
import triton.language as tl

from course_lib.examples.capstone.sizes import sizes_for
from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import bitonic_topk, lowest, order_key, pack, unpack_index


@triton.jit
def keys_at(row: tl.tensor, index: tl.tensor, n: int, LARGEST: tl.constexpr) -> tl.tensor:
    """The int32 key of `row[index]`, for a tile of indices. From n on, the lowest int32."""
    raise NotImplementedError


@triton.jit
def maxima_kernel(
    x: tl.const, maxima: tl.tensor, stride: int, n: int, groups: int,
    LARGEST: tl.constexpr, GROUP: tl.constexpr, EACH: tl.constexpr,
) -> None:  # fmt: skip
    """Program (r, p) stores the greatest key of row r's groups p * EACH to (p + 1) * EACH - 1."""
    raise NotImplementedError


@triton.jit(do_not_specialize=["k"])
def finish_kernel(
    x: tl.const, maxima: tl.const, values: tl.tensor, indices: tl.tensor,
    stride: int, n: int, groups: int, k: int,
    LARGEST: tl.constexpr, K: tl.constexpr, GROUP: tl.constexpr, GROUPS: tl.constexpr,
) -> None:  # fmt: skip
    """Program r picks row r's K best groups, rereads them, and stores its k best, best first."""
    raise NotImplementedError


def triton_topk(x: torch.Tensor, k: int, largest: bool) -> tuple[torch.Tensor, torch.Tensor]:
    """The values and indices of the k best of each row. Rows start `x.stride(0)` elements apart."""
    rows, n = x.shape
    K, GROUP, GROUPS = sizes_for(n, k)
    groups, each = triton.cdiv(n, GROUP), min(GROUPS, max(1, 4096 // GROUP))
    maxima = torch.empty(rows, groups, dtype=torch.int32, device=x.device)
    values = torch.empty(rows, k, dtype=x.dtype, device=x.device)
    indices = torch.empty(rows, k, dtype=torch.int64, device=x.device)
    scores, numbers = ConstTensorWrapper(x), (x.stride(0), n, groups)
    maxima_kernel[(rows, triton.cdiv(groups, each))](scores, maxima, *numbers, largest, GROUP, each)
    warps = max(1, min(16, max(GROUPS, K * GROUP) // 256))
    finish_kernel[(rows,)](
        scores, maxima, values, indices, *numbers, k, largest, K, GROUP, GROUPS, num_warps=warps
    )
    return values, indices
