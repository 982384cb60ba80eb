"""Top-k in two Triton launches: group maxima, then a network over the best groups."""

import torch
import triton
import triton.language as tl

from course_lib.examples.capstone.sizes import sizes_for
from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import bitonic_topk, lowest, order_key, pack, unpack_index


@triton.jit
def keys_at(row: tl.tensor, index: tl.tensor, n: int, LARGEST: tl.constexpr) -> tl.tensor:
    """The int32 key of `row[index]`, for a tile of indices. From n on, the lowest int32."""
    keys = order_key(tl.load(row + index, mask=index < n), LARGEST).to(tl.int32)
    return tl.where(index < n, keys, lowest(tl.int32))


@triton.jit
def maxima_kernel(
    x: tl.const, maxima: tl.tensor, stride: int, n: int, groups: int,
    LARGEST: tl.constexpr, GROUP: tl.constexpr, EACH: tl.constexpr,
) -> None:  # fmt: skip
    """Program (r, p) stores the greatest key of row r's groups p * EACH to (p + 1) * EACH - 1."""
    r = tl.program_id(0).to(tl.int64)
    group = tl.program_id(1) * EACH + tl.arange(0, EACH)
    index = group[:, None] * GROUP + tl.arange(0, GROUP)[None, :]
    best = tl.max(keys_at(x + r * stride, index, n, LARGEST), axis=1)
    tl.store(maxima + r * groups + group, best, mask=group < groups)


@triton.jit(do_not_specialize=["k"])
def finish_kernel(
    x: tl.const, maxima: tl.const, values: tl.tensor, indices: tl.tensor,
    stride: int, n: int, groups: int, k: int,
    LARGEST: tl.constexpr, K: tl.constexpr, GROUP: tl.constexpr, GROUPS: tl.constexpr,
) -> None:  # fmt: skip
    """Program r picks row r's K best groups, rereads them, and stores its k best, best first."""
    r = tl.program_id(0).to(tl.int64)
    row = x + r * stride
    group = tl.arange(0, GROUPS)[None, :]
    best = tl.load(maxima + r * groups + group, mask=group < groups, other=lowest(tl.int32))
    chosen = unpack_index(bitonic_topk(pack(best, group), K))

    index = tl.reshape(chosen, (K, 1)) * GROUP + tl.arange(0, GROUP)[None, :]
    candidates = pack(keys_at(row, index, n, LARGEST), index)
    winners = unpack_index(bitonic_topk(tl.reshape(candidates, (1, K * GROUP)), K))

    rank = tl.arange(0, K)[None, :]
    tl.store(indices + r * k + rank, winners, mask=rank < k)
    tl.store(values + r * k + rank, tl.load(row + winners, mask=rank < k), mask=rank < k)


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
