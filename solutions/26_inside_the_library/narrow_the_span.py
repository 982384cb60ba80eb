"""One step of the radix search (solution)

At least k keys reach the new `low`, so it is a safe bound, and fewer than k are
above the new `high`. With 256 bins each step settles eight of a packed key's 64
bits, and the search stops as soon as the survivors fit, long before the last bit.
"""


def narrow(counts: list[int], k: int, low: int, high: int, shift: int) -> tuple[int, int]:
    """The least and the greatest key of the bin that holds the k-th best.

    Bin 0 starts at `high`, and each is `2 ** shift` keys wide, but none goes below `low`.
    If fewer than k were counted, return `low` and `high` as they are.

    >>> narrow([1, 0, 5, 2], k=3, low=70, high=99, shift=3)
    (76, 83)
    """
    through = 0
    for bin, count in enumerate(counts):
        through += count
        if through >= k:
            top = high - (bin << shift)
            return max(low, top - (1 << shift) + 1), top
    return low, high
