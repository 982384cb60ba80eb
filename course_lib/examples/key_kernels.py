"""Lesson 12's kernels: the Triton backend's keys applied to a vector, and top-1 built on them."""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.keys import bits_of
from course_lib.topk.triton_helpers import float_key, lowest, order_key, pack, unpack_index


@triton.jit
def float_keys_kernel(x: tl.const, out: tl.tensor, n: int) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + i, float_key(tl.load(x + i, mask=i < n)), mask=i < n)


def float_keys(x: torch.Tensor) -> torch.Tensor:
    """`float_key` of each element of a vector."""
    out = torch.empty(len(x), dtype=bits_of(x).dtype, device=x.device)
    float_keys_kernel[(triton.cdiv(len(x), 128),)](ConstTensorWrapper(x.contiguous()), out, len(x))
    return out


@triton.jit
def order_keys_kernel(x: tl.const, out: tl.tensor, n: int, LARGEST: tl.constexpr) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + i, order_key(tl.load(x + i, mask=i < n), LARGEST), mask=i < n)


def order_keys(x: torch.Tensor, largest: bool) -> torch.Tensor:
    """`order_key` of each element of a vector, widened to int64."""
    out = torch.empty(len(x), dtype=torch.int64, device=x.device)
    grid = (triton.cdiv(len(x), 128),)
    order_keys_kernel[grid](ConstTensorWrapper(x.contiguous()), out, len(x), LARGEST=largest)
    return out


@triton.jit
def pack_pairs_kernel(pairs: tl.const, packed: tl.tensor, indices: tl.tensor, n: int) -> None:
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    both = pack(tl.load(pairs + 2 * i, mask=i < n), tl.load(pairs + 2 * i + 1, mask=i < n))
    tl.store(packed + i, both, mask=i < n)
    tl.store(indices + i, unpack_index(both), mask=i < n)


def pack_pairs(pairs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each int32 row (key, index) packed into one integer, and the index unpacked from it again."""
    n = len(pairs)
    packed = torch.empty(n, dtype=torch.int64, device=pairs.device)
    indices = torch.empty(n, dtype=torch.int32, device=pairs.device)
    given = ConstTensorWrapper(pairs.contiguous())
    pack_pairs_kernel[(triton.cdiv(n, 128),)](given, packed, indices, n)
    return packed, indices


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
