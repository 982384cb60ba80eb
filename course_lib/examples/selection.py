"""Lesson 14: ways to try each step of radix select, and small kernels made of those steps.

To stay short, the kernels here take one contiguous row of integer keys.
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_backend import network, pipeline, radix_blocks
from course_lib.topk.triton_backend.output import new_output
from course_lib.topk.triton_backend.rows import rows_of
from course_lib.topk.triton_helpers import (
    compact,
    digit_of,
    find_threshold,
    lowest,
    pivot_digit,
    store_best,
)


def new(like: torch.Tensor, length: int, dtype: torch.dtype = torch.int32) -> torch.Tensor:
    """An uninitialised vector on the device of `like`."""
    return torch.empty(length, dtype=dtype, device=like.device)


@triton.jit(do_not_specialize=["place"])
def digits_kernel(keys: tl.const, out: tl.tensor, place: int, N: tl.constexpr) -> None:
    i = tl.arange(0, N)
    tl.store(out + i, digit_of(tl.load(keys + i), place))


def try_digit_of(keys: torch.Tensor, place: int) -> torch.Tensor:
    out = new(keys, len(keys))
    digits_kernel[(1,)](ConstTensorWrapper(keys), out, place, len(keys))
    return out


@triton.jit(do_not_specialize=["k"])
def pivot_kernel(histogram: tl.const, out: tl.tensor, k: int, BINS: tl.constexpr) -> None:
    pivot, winners = pivot_digit(tl.load(histogram + tl.arange(0, BINS)), k)
    tl.store(out, pivot)
    tl.store(out + 1, winners)


def try_pivot_digit(histogram: torch.Tensor, k: int) -> torch.Tensor:
    out = new(histogram, 2)
    pivot_kernel[(1,)](ConstTensorWrapper(histogram), out, k, len(histogram))
    return out


@triton.jit(do_not_specialize=["k"])
def threshold_kernel(keys: tl.const, out: tl.tensor, k: int, N: tl.constexpr) -> None:
    tl.store(out, find_threshold(tl.load(keys + tl.arange(0, N)), k))


def try_find_threshold(keys: torch.Tensor, k: int) -> torch.Tensor:
    out = new(keys, 1, keys.dtype)
    threshold_kernel[(1,)](ConstTensorWrapper(keys), out, k, len(keys))
    return out


@triton.jit(do_not_specialize=["threshold", "ties"])
def slots_kernel(
    keys: tl.const, out: tl.tensor, threshold: int, ties: int, N: tl.constexpr
) -> None:
    i = tl.arange(0, N)
    wins, slot = compact(tl.load(keys + i), threshold, ties)
    tl.store(out + i, tl.where(wins, slot, -1))


def try_compact(keys: torch.Tensor, threshold: int, ties: int) -> torch.Tensor:
    """Each key's slot, or -1 if it does not win."""
    out = new(keys, len(keys))
    slots_kernel[(1,)](ConstTensorWrapper(keys), out, threshold, ties, len(keys))
    return out


@triton.jit
def top_byte_kernel(keys: tl.const, histogram: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    """Add the top digits of this program's TILE keys, of n in all, to the 256 shared counts."""
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    digits = digit_of(tl.load(keys + i, mask=i < n, other=0), 0)
    counts = tl.histogram(digits, 256, mask=i < n)
    tl.atomic_add(histogram + tl.arange(0, 256), counts, mask=counts > 0, sem="relaxed")


def top_byte_histogram(keys: torch.Tensor, tile: int = 1024) -> torch.Tensor:
    """How many keys have each top digit, counted by one program for every `tile` keys."""
    histogram = torch.zeros(256, dtype=torch.int32, device=keys.device)
    grid = (triton.cdiv(len(keys), tile),)
    top_byte_kernel[grid](ConstTensorWrapper(keys), histogram, len(keys), tile)
    return histogram


def radix_topk(x: torch.Tensor, k: int) -> torch.Tensor:
    """The indices of the k <= 512 largest of each row, by radix select alone, then a network."""
    rows = rows_of(x, x.ndim - 1, largest=True)
    winners, out = pipeline.select(rows, k, radix_blocks), new_output(rows, k)
    network.write_sorted(rows.only(winners), k, out)
    return rows.schedule.run(x)[out.indices]


def library_kernels(rows: int, n: int, k: int) -> str:
    """The launches with which the library's Triton backend finds a sorted top-k of float32 rows."""
    return pipeline.plan(torch.empty(rows, n, device="meta"), k, 1, True, True)[0]


@triton.jit(do_not_specialize=["k"])
def best_groups_kernel(
    keys: tl.const, chosen: tl.tensor, n: int, k: int, GROUPS: tl.constexpr, GROUP: tl.constexpr
) -> None:
    group = tl.arange(0, GROUPS)
    i = group[:, None] * GROUP + tl.arange(0, GROUP)[None, :]
    maxima = tl.max(tl.load(keys + i, mask=i < n, other=lowest(tl.int32)), axis=1)
    store_best(maxima, group, k, chosen)


def best_groups(keys: torch.Tensor, k: int, group: int) -> torch.Tensor:
    """The numbers of the k groups with the greatest maxima, increasing. It reads each key once."""
    chosen = new(keys, k)
    groups = triton.next_power_of_2(triton.cdiv(len(keys), group))
    best_groups_kernel[(1,)](ConstTensorWrapper(keys), chosen, len(keys), k, groups, group)
    return chosen


@triton.jit(do_not_specialize=["k"])
def second_look_kernel(
    keys: tl.const, chosen: tl.const, winners: tl.tensor, n: int, k: int,
    N: tl.constexpr, K: tl.constexpr, GROUP: tl.constexpr,
) -> None:  # fmt: skip
    """Store the indices of the k greatest of n keys, increasing. N and K are n and k rounded up."""
    position = tl.arange(0, K * GROUP)
    slot = position // GROUP
    index = tl.load(chosen + slot, mask=slot < k, other=0) * GROUP + position % GROUP
    real = (slot < k) & (index < n)
    store_best(tl.load(keys + index, mask=real, other=lowest(tl.int32)), index, k, winners)


def select_by_groups(keys: torch.Tensor, k: int, group: int) -> torch.Tensor:
    """The indices of the k greatest int32 keys, increasing. There are at least k groups."""
    chosen, winners = best_groups(keys, k, group), new(keys, k)
    sizes = triton.next_power_of_2(len(keys)), triton.next_power_of_2(k), group
    second_look_kernel[(1,)](ConstTensorWrapper(keys), chosen, winners, len(keys), k, *sizes)
    return winners
