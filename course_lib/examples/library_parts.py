"""Lesson 26's answers in plain Python: two ideas from the select kernel's rarer paths."""


def equalised_bins(keys: list[int], bins: int) -> list[int]:
    """A new bin for each key, from 0 to `bins` - 1, such that the bins fill about evenly.

    >>> equalised_bins([99, 98, 97, 96, 95, 94, 93, 0], bins=8)
    [0, 0, 1, 1, 2, 2, 3, 7]
    """
    top = max(keys)
    width = (top - min(keys)) // bins + 1
    counts = [0] * bins
    for key in keys:
        counts[(top - key) // width] += 1
    starts = [sum(counts[:bin]) for bin in range(bins)]

    new_bins = []
    for key in keys:
        bin, down = divmod(top - key, width)
        beaten_by = starts[bin] + counts[bin] * down // width  # roughly
        new_bins.append(beaten_by * bins // len(keys))
    return new_bins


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
