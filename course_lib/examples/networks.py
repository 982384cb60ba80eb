"""Lesson 13: a way to try one step on a tile, and two top-k kernels made of such steps.

To stay short, the kernels take contiguous float32 rows and return only the indices.
"""

from typing import Any

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import (
    bitonic_merge,
    bitonic_topk,
    compare_exchange,
    float_key,
    log2,
    lowest,
    pack,
    partner,
    unpack_index,
)


@triton.jit
def tile_kernel(
    x: tl.const, out: tl.tensor, STEP: tl.constexpr, settings: tl.tuple,
    ROWS: tl.constexpr, N: tl.constexpr, WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    row = tl.arange(0, ROWS)[:, None]
    result = STEP(tl.load(x + row * N + tl.arange(0, N)[None, :]), *settings)
    tl.store(out + row * WIDTH + tl.arange(0, WIDTH)[None, :], result)


def on_tile(step: Any, x: torch.Tensor, *settings: int, width: int | None = None) -> torch.Tensor:
    """`step(x, *settings)` for a `@triton.jit` function, with the whole matrix `x` as one tile.

    Both sides of `x` are powers of two. `width` is that of the result, if it is not x's.
    """
    rows, n = x.shape
    out = torch.empty(rows, width or n, dtype=x.dtype, device=x.device)
    constants = tuple(map(tl.constexpr, settings))
    tile_kernel[(1,)](ConstTensorWrapper(x.contiguous()), out, step, constants, rows, n, width or n)
    return out


def try_partner(x: torch.Tensor, distance: int) -> torch.Tensor:
    return on_tile(partner, x, distance)


def try_compare_exchange(x: torch.Tensor, distance: int, run: int) -> torch.Tensor:
    return on_tile(compare_exchange, x, distance, run)


def try_bitonic_merge(x: torch.Tensor, run: int) -> torch.Tensor:
    return on_tile(bitonic_merge, x, run)


def try_bitonic_topk(x: torch.Tensor, k: int) -> torch.Tensor:
    return on_tile(bitonic_topk, x, k, width=k)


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


@triton.jit
def load_packed(row: tl.tensor, start: int, n: int, TILE: tl.constexpr) -> tl.tensor:
    """The TILE elements from `start` on as a (1, TILE) tile of packed keys. Padding loses."""
    i = start + tl.arange(0, TILE)[None, :]
    keys = float_key(tl.load(row + i, mask=i < n, other=0.0))
    return pack(tl.where(i < n, keys, lowest(tl.int32)), i)


@triton.jit
def reverse(x: tl.tensor) -> tl.tensor:
    """Each row back to front: flipping every bit of i gives N - 1 - i."""
    for bit in tl.static_range(log2(x.shape[1])):
        x = partner(x, 1 << bit)
    return x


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
