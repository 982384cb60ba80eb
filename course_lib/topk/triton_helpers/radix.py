"""The steps of radix select: find the k-th key a digit at a time, and keep what reaches it."""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_helpers.keys import lowest


@triton.jit
def find_threshold(keys: tl.tensor, k: tl.tensor) -> tl.tensor:
    """A key that at least k of `keys` reach and at most k exceed, built from its top bit down."""
    threshold = tl.full((), lowest(keys.dtype), keys.dtype)
    bit = tl.full((), keys.dtype.primitive_bitwidth - 1, keys.dtype)
    reaching = tl.full((), keys.numel, tl.int32)
    while (bit >= 0) & (reaching > k):  # once exactly k reach it, the lower bits do not matter
        trial = threshold ^ (tl.full((), 1, keys.dtype) << bit)
        count = tl.sum((keys >= trial).to(tl.int32))
        threshold = tl.where(count >= k, trial, threshold)
        reaching = tl.where(count >= k, count, reaching)
        bit -= 1
    return threshold


@triton.jit
def compact(
    keys: tl.tensor, threshold: tl.tensor, ties: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """Which keys win, and each winner's slot: all above `threshold`, and the first `ties` at it.

    One scan counts both kinds, in the two halves of an int32, for up to 2^15 - 1 keys.
    """
    above, tied = keys > threshold, keys == threshold
    counts = tl.cumsum(tl.where(above, 1 << 16, tied.to(tl.int32)), axis=0)
    above_so_far, tied_so_far = counts >> 16, counts & 0xFFFF
    wins = above | (tied & (tied_so_far <= ties))
    return wins, above_so_far + tl.minimum(tied_so_far, ties) - 1


@triton.jit
def store_best(keys: tl.tensor, index: tl.tensor, k: tl.tensor, winners: tl.tensor) -> None:
    """Store `index` at the k greatest keys to `winners`, in order. Ties go to the first."""
    threshold = find_threshold(keys, k)
    wins, slot = compact(keys, threshold, k - tl.sum((keys > threshold).to(tl.int32)))
    tl.store(winners + slot, index, wins)


@triton.jit
def digit_of(keys: tl.tensor, place: tl.tensor) -> tl.tensor:
    """Byte `place` of each key, from the top. The sign is flipped, so digits order as keys do."""
    shift = keys.dtype.primitive_bitwidth - 8 - 8 * place
    return ((keys ^ lowest(keys.dtype)) >> shift).to(tl.int32) & 255


@triton.jit
def pivot_digit(histogram: tl.tensor, k: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """The digit of the k-th greatest key, and how many winners have that digit."""
    digit = tl.arange(0, histogram.numel)
    reaching = tl.sum(histogram) - tl.cumsum(histogram, axis=0) + histogram
    pivot = tl.max(tl.where(reaching >= k, digit, 0))
    return pivot, k - tl.sum(tl.where(digit > pivot, histogram, 0))
