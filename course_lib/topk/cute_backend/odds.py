"""How many elements will reach a bound, if the row is in random order.

Nothing here affects the answer. It only chooses how bold a bound to ask for and how much shared
memory to set aside, so that a second pass over a row is needed about once in 100,000 rows.
"""

import bisect
import math

SIGMAS = 4.3
DEEPEST = 13 / 16  # of the maxima may reach a bound: the rest say too little about the row
SPARE = 96  # extra survivors: they cost little, and real rows are not in random order


def survivors(rank: int, groups: int, shares: int, sigmas: float = 0, size: float = 1e9) -> float:
    """How many scores of a row reach the `rank`-th best of `groups` maxima, if the groups cover
    one of its `shares` equal parts: the usual number, plus `sigmas` standard deviations.

    >>> round(survivors(rank=256, groups=1024, shares=1))
    295

    Groups of a small `size` have fewer scores to hide behind their maxima:

    >>> round(survivors(rank=256, groups=1024, shares=1, size=4))
    284
    """
    # Go down the part's scores from the best. Once a fraction f of the groups have shown their
    # maximum, the next score opens a new group with chance 1 - f. Add up the waits.
    seen = rank / groups
    mean = -groups * math.log1p(-seen)
    variance = groups * seen / (1 - seen) - mean / shares  # the part itself is no surprise
    # The cube root of such a sum is close to normal (Wilson and Hilferty, 1931).
    spread = math.sqrt(variance) / mean / 3
    waits = mean * max(0.0, 1 - spread**2 + sigmas * spread) ** 3
    return -shares * groups * size * math.expm1(-waits / (groups * size))


def boldest_rank(k: int, groups: int, shares: int, size: float = 1e9, spare: int = SPARE) -> int:
    """The least rank that is certain to leave k survivors, or very likely to leave `spare` more."""
    ranks = range(1, min(k, int(DEEPEST * groups)))
    return 1 + bisect.bisect(
        ranks, float(k + spare), key=lambda r: survivors(r, groups, shares, -SIGMAS, size)
    )
