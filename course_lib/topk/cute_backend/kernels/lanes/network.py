"""Sorting networks: on one thread's registers, and across the lanes that share a row.

The loops run while the kernel is compiled, and leave a straight run of instructions.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32

from ....cute_helpers import shuffle_xor
from ....cute_helpers.threads import lane
from ....integers import log2


def exchange(a: Int32, b: Int32) -> list[Int32]:
    return [cutlass.max(a, b), cutlass.min(a, b)]


def merge(ours: list[Int32], theirs: list[Int32]) -> list[Int32]:
    """Batcher's odd-even merge of two sorted lists."""
    if not ours or not theirs:
        return ours + theirs
    if len(ours) == len(theirs) == 1:
        return exchange(ours[0], theirs[0])
    (first, *evens), odds = merge(ours[::2], theirs[::2]), merge(ours[1::2], theirs[1::2])
    middle = [key for a, b in zip(odds, evens, strict=False) for key in exchange(a, b)]
    return [first, *middle, *odds[len(evens) :], *evens[len(odds) :]]


def sort(keys: list[Int32], most: int) -> list[Int32]:
    """The `most` greatest keys, greatest first. The compiler drops what only the rest need."""
    if len(keys) == 1:
        return keys
    half = 1 << log2(len(keys) - 1)
    return merge(sort(keys[:half], most), sort(keys[half:], most))[:most]


def sort_bitonic(keys: list[Int32]) -> list[Int32]:
    """Sort keys that fall and then rise: exchange at half their length, a quarter, and so on."""
    if len(keys) == 1:
        return keys
    half = len(keys) // 2
    upper, lower = zip(*map(exchange, keys[:half], keys[half:]), strict=True)
    return sort_bitonic(list(upper)) + sort_bitonic(list(lower))


@cute.jit
def keep(ours: Int32, theirs: Int32, greater: Boolean) -> Int32:
    """This lane's half of an exchange between two lanes."""
    return cutlass.max(ours, theirs) if greater else cutlass.min(ours, theirs)


def merge_lanes(keys: list[Int32], lanes: int) -> Int32:
    """Each lane brings sorted keys, a power of two up to `lanes`. Lane i gets the i-th best of all.

    A round merges pairs of lists, whose lanes differ in one bit of their number. So the merged
    list is spread over twice as many lanes, and no two of them do the same work.
    """
    held = len(keys)
    bits = [1 << i for i in (*range(log2(held), log2(lanes)), *reversed(range(log2(held))))]
    gaps: list[int] = []  # the bits that say which part of its list a lane has, weightiest first
    for bit, next_bit in zip(bits, [*bits[1:], 0], strict=True):
        if bit >= held:  # The lists are still shorter than `lanes`, so all their keys stay.
            gaps.insert(0, bit)
        else:  # The best of each list meet the worst of the other, and the losers are dropped.
            gaps.append(bit)
            theirs = [shuffle_xor(key, bit) for key in reversed(keys[bit:])]
            keys = list(map(cutlass.max, keys[:bit], theirs))
        # Every second list is laid out backwards, so that its best face its next partner's worst.
        forwards = (lane() & next_bit) == 0
        for gap in gaps:
            theirs = [shuffle_xor(key, gap) for key in keys[:: -1 if gap == bit else 1]]
            greater = ((lane() & gap) == 0) == forwards
            keys = [keep(a, b, greater) for a, b in zip(keys, theirs, strict=True)]
        keys = sort_bitonic(keys)
    return keys[0]
