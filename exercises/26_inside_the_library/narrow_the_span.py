"""One step of the radix search (write it)

Write `narrow`. `counts` is a histogram of the keys from `high` down to `low`, both
included, with the best bin first. Return the two ends of the bin in which the k-th
best lies. The last bin may reach below `low`: cut it off there.

Save, then run check("narrow_the_span") in the lesson.
Stuck? Run hint("narrow_the_span").
"""


def narrow(counts: list[int], k: int, low: int, high: int, shift: int) -> tuple[int, int]:
    """The least and the greatest key of the bin that holds the k-th best.

    Bin 0 starts at `high`, and each is `2 ** shift` keys wide, but none goes below `low`.
    If fewer than k were counted, return `low` and `high` as they are.

    >>> narrow([1, 0, 5, 2], k=3, low=70, high=99, shift=3)
    (76, 83)
    """
    raise NotImplementedError
