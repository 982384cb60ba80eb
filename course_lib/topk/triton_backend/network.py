"""The kernel that ranks short rows, with the bitonic networks of `triton_helpers`."""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.integers import next_power_of_2
from course_lib.topk.triton_backend.output import Output, write_ranked
from course_lib.topk.triton_backend.rows import Rows, View, index_at, load_keys
from course_lib.topk.triton_backend.schedule import Grid
from course_lib.topk.triton_helpers import (
    bitonic_sort,
    bitonic_topk,
    compare_exchange,
    log2,
    pack,
    unpack_index,
)

PER_THREAD = 8  # while there are multiprocessors to spare
ONE_WARP = 1024  # 16-bit keys; any more would take too long to compile
MOST_WARPS = 8
UNROLLED = tl.constexpr(128)  # the longest sort whose every step is written out
FEW_ROWS = 128  # about one for each multiprocessor
FEW_ELEMENTS = 2**17  # too few to keep the GPU busy


@triton.jit
def exchange_between_warps(x: tl.tensor, distance: tl.tensor, THREADS: tl.constexpr) -> tl.tensor:
    """A descending `compare_exchange` of one dealt row. The gather goes through shared memory."""
    HAND: tl.constexpr = x.numel // THREADS
    i, threads_apart = tl.arange(0, x.numel), distance // HAND
    x = tl.reshape(deal(x, HAND), (x.numel,))  # as it was loaded, so that no two lanes share a bank
    thread = i % THREADS
    other = tl.gather(x, i // THREADS * THREADS + (thread ^ threads_apart), 0)
    x = tl.where((x > other) == (thread & threads_apart == 0), x, other)
    return deal(x[None, :], THREADS)


@triton.jit
def looped_sort(x: tl.tensor, THREADS: tl.constexpr) -> tl.tensor:
    """`bitonic_sort` of whole rows, in less code, which compiles in half the time.

    From runs of 64 up, one descending merge serves every level: a level skips the steps that are
    too wide for it, and complements the runs that should ascend.
    """
    N: tl.constexpr = x.shape[1]
    WARP: tl.constexpr = N // THREADS * 32  # the elements that one warp holds
    x, run = bitonic_sort(x, 32), 64
    while run <= N:
        flip = tl.where(tl.arange(0, N)[None, :] & run == 0, 0, -1)
        x ^= flip
        if N > WARP:
            distance = run // 2
            while distance >= WARP:
                x = exchange_between_warps(x, distance, THREADS)
                distance //= 2
        for step in tl.static_range(1, log2(WARP) + 1):
            if WARP >> step <= 32 or WARP >> step < run:
                x = compare_exchange(x, WARP >> step, N)
        x ^= flip
        run *= 2
    return x


@triton.jit
def deal(x: tl.tensor, THREADS: tl.constexpr) -> tl.tensor:
    """Reorder each row so that elements THREADS apart, which one thread loaded, are neighbours.

    No data moves. Most of a network's steps are between neighbours, and now stay in one thread.
    """
    if x.shape[1] > THREADS:
        hands = tl.reshape(x, (x.shape[0], x.shape[1] // THREADS, THREADS))
        x = tl.reshape(tl.permute(hands, (0, 2, 1)), x.shape)
    return x


@triton.jit
def best_tags(
    keys: tl.tensor, tags: tl.tensor, K: tl.constexpr, THREADS: tl.constexpr
) -> tl.tensor:
    """The tags of the K greatest keys, best first. The lower tag wins a tie."""
    x = deal(pack(keys, tags), THREADS)
    whole: tl.constexpr = K > UNROLLED and x.shape[1] == K
    return unpack_index(looped_sort(x, min(THREADS, K)) if whole else bitonic_topk(x, K))


@triton.jit
def half_of(keys: tl.tensor, half: tl.tensor) -> tl.tensor:
    """The low (0) or high (1) half of 64-bit keys, as int32 keys. The low half has no sign."""
    return tl.where(half == 0, keys ^ 2**31, keys >> 32).to(tl.int32)


@triton.jit
def best_indices(
    data: tl.tensor, view: View, k: tl.tensor, row: tl.tensor, first: tl.tensor,
    N: tl.constexpr, K: tl.constexpr, THREADS: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """The indices of the K best among the N positions from `first` on, best first."""
    position = tl.max_contiguous(tl.arange(0, N), 1)[None, :]  # no vector loads: see `deal`
    if data.dtype.element_ty.primitive_bitwidth < 64:
        keys = load_keys(data, view, row, index_at(view, k, row, first + position))
        best = best_tags(keys, position, K, THREADS)
    else:  # too wide to pack: sort by the low half, and let that break the high half's ties
        tl.static_assert(K == N, "all must be sorted, since the low half decides nothing alone")
        best, half = position + tl.zeros(row.shape, tl.int32), 0
        while half < 2:
            keys = load_keys(data, view, row, index_at(view, k, row, first + best))
            best = best_tags(half_of(keys, half), position * N + best, N, THREADS) & (N - 1)
            half += 1
    return index_at(view, k, row, first + (best & (N - 1)))


@triton.jit(do_not_specialize=["k", "rows"])
def network_kernel(
    data: tl.const, view: View, k: tl.tensor, rows: tl.tensor, out: Output,
    ROWS: tl.constexpr, N: tl.constexpr, K: tl.constexpr, THREADS: tl.constexpr,
) -> None:  # fmt: skip
    wanted = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    row = tl.minimum(wanted, rows - 1)  # spare lanes reread the last row, and write nothing
    index = best_indices(data, view, k, row, 0, N, K, THREADS)
    rank = tl.arange(0, K)[None, :]
    write_ranked(data, view, k, out, row, rank, index, (rank < k) & (wanted < rows))


def warp_holds(rows: Rows) -> int:
    """The longest network for one warp. Packed with its tag, a wider key takes two registers."""
    return ONE_WARP if rows.key_dtype.itemsize <= 2 else ONE_WARP // 2


def longest_row(rows: Rows) -> int:
    """Beyond this many positions, merging shorter runs is faster: it shares out a few long rows."""
    many = rows.count * rows.length > FEW_ELEMENTS
    return warp_holds(rows) * (MOST_WARPS if many else MOST_WARPS // 2)


def write_sorted(rows: Rows, k: int, out: Output) -> None:
    """Report the k best of each row, best first. A row has at most `longest_row` positions."""
    width = max(8, next_power_of_2(rows.length))
    sizes = (8, 32, width) if rows.key_dtype.itemsize < 8 else (width,)
    kept = min(size for size in sizes if size >= k)
    warps = max(1, width // warp_holds(rows))
    if rows.count <= FEW_ROWS:
        warps = max(warps, min(MOST_WARPS, width // (32 * PER_THREAD)))
    together = max(1, 32 * PER_THREAD // width)
    constants = (together, width, kept, 32 * warps)
    rows.launch(network_kernel, Grid(band=together), k, rows.count, out, *constants, warps=warps)
