"""Step 2, in two ways: keep the scores that reach the bound. And the way out if that goes wrong."""

from collections.abc import Callable

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32, Int64

from course_lib.examples.ladder.tiles import (
    CAPACITY,
    LARGEST,
    THREADS,
    Shared,
    candidate_at,
    column_of,
    thread,
)
from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import LOWEST_KEY, bits_of, floor_of, key_of, pack


@cute.jit
def keep(candidate: Int64, shared: Shared) -> None:
    """Count one survivor, and store it if there is room."""
    survivors = shared.survivors
    slot = cute_helpers.atomic_add(shared.kept, 0, 1)
    if slot < CAPACITY:
        survivors[slot] = candidate


@cute.jit
def keep_one_by_one(
    words: list[Int32],
    row: cute.Tensor,
    tile: cute.Layout,
    start: Int32,
    bound: Int32,
    shared: Shared,
) -> None:
    """A key and a branch for every score, and an atomic for every survivor."""
    for value in cutlass.range_constexpr(len(words)):
        key = key_of(words[value], LARGEST)
        if key >= bound:
            keep(pack(key, column_of(value, tile, start)), shared)


@cute.jit
def mark(words: list[Int32], bound: Int32) -> Int32:
    """A mask with bit i set if score i of `words` reaches the key `bound`.

    If the bound is NaN's key, it may set other bits as well.
    """
    least = bits_of(bound, LARGEST).bitcast(Float32)
    mask = Int32(0)
    for i in cutlass.range_constexpr(len(words)):
        if not words[i].bitcast(Float32) < least:  # Unlike `>=`, this is true for a NaN.
            mask |= Int32(1) << i
    return mask


@cute.jit
def keep_marked(
    words: list[Int32],
    row: cute.Tensor,
    tile: cute.Layout,
    start: Int32,
    bound: Int32,
    shared: Shared,
) -> None:
    """Mark the survivors, take all their slots at once, and only then visit them."""
    survivors, mask = shared.survivors, mark(words, bound)
    if mask != 0:
        slot = cute_helpers.atomic_add(shared.kept, 0, cute_helpers.count_bits(mask))
        while (mask != 0) & (slot < CAPACITY):
            value = cute_helpers.highest_bit(mask)
            # Registers cannot be indexed at run time, so the score comes from the cache.
            survivors[slot] = candidate_at(row, column_of(value, tile, start))
            mask ^= Int32(1) << value
            slot += 1


@cute.jit
def count_kept(shared: Shared) -> Int32:
    """Wait for the block's filter to end. Returns how many survived, with or without room."""
    cute.arch.sync_threads()
    return shared.kept[0]


@cute.jit
def start_again(shared: Shared) -> None:
    kept = shared.kept
    cute.arch.sync_threads()  # Everyone has read the old count.
    if thread() == 0:
        kept[0] = 0
    cute.arch.sync_threads()


@cute.jit
def filter_again(row: cute.Tensor, shared: Shared, bound: Int64) -> Int32:
    """A slow, exact pass: keep the *candidates* that reach `bound`, and return their number."""
    start_again(shared)
    for column in range(thread(), cute.size(row), THREADS):
        candidate = candidate_at(row, column)
        if candidate >= bound:
            keep(candidate, shared)
    return count_kept(shared)


def halfway(low: Int64, high: Int64) -> Int64:
    """`(low + high) // 2`, without the sum, which could overflow."""
    return (low & high) + ((low ^ high) >> 1)


@cute.jit
def search(attempt: cutlass.Constexpr[Callable[[Int64], Int32]], bound: Int64, k: Int32) -> Int32:
    """Try bounds, starting with `bound`, until from k to `CAPACITY` survive. Returns how many.

    `attempt(bound)` filters the row, and returns the number of candidates that reach `bound`.
    """
    low, high = floor_of(Int32(LOWEST_KEY)), floor_of(Int32(-LOWEST_KEY))
    total = attempt(bound)
    while (total < k) | (total > CAPACITY):
        if total < k:
            high = bound
        else:
            low = bound
        bound = halfway(low, high)
        total = attempt(bound)
    return total


@cute.jit
def settle(
    total: Int32, attempt: cutlass.Constexpr[Callable[[Int64], Int32]], bound: Int32, k: Int32
) -> Int32:
    """Make sure that the survivors include all k winners, and return how many there then are."""
    if (total < k) | (total > CAPACITY):
        total = search(attempt, floor_of(bound), k)
    return total
