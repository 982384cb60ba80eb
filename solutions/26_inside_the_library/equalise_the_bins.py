"""Bins that fill evenly (solution)

The scan of the counts is the keys' CDF, known at the bins' edges, and the rest is a
straight line between two edges. A better key is never beaten by more, so the new
bins are still in order. That is all that the sort needs: an uneven bin costs time.
"""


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
