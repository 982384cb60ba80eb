"""How many scores will reach a bound, if the row is in random order.

Nothing here affects the answer. It only chooses how bold a bound to ask for and how much shared
memory to set aside, so that a second pass over a row is rare.
"""

import math
from typing import Any, NamedTuple

from .tuning import SIGMAS


class Sample(NamedTuple):
    """The part of a row from which a block takes its bound."""

    groups: int
    shares: int  # such parts in the whole row
    size: float = 1e9  # scores in a group: a small one has fewer to hide behind its maximum


def survivors(rank: int, sample: Sample, sigmas: float = 0) -> float:
    """The usual number of scores that reach the `rank`-th best maximum, plus `sigmas` deviations.

    >>> round(survivors(256, Sample(groups=1024, shares=1)))
    295
    """
    # Go down the sample's scores from the best. Once a fraction f of the groups have shown their
    # maximum, the next score opens a new group with chance 1 - f. Add up the waits.
    groups, shares, size = sample
    seen = rank / groups
    mean = -groups * math.log1p(-seen)
    variance = groups * seen / (1 - seen) - mean / shares  # the sample itself is no surprise
    # The cube root of such a sum is close to normal (Wilson and Hilferty, 1931).
    spread = math.sqrt(variance) / mean / 3
    waits = mean * max(0.0, 1 - spread**2 + sigmas * spread) ** 3
    return -shares * groups * size * math.expm1(-waits / (groups * size))


def boldest_rank(wanted: Any, sample: Sample, math: Any = math) -> Any:
    """The rank that very likely leaves `wanted` survivors: `survivors`, solved for its rank.

    The row must have more scores than that. With `cute.math`, a kernel can call this too.

    >>> int(boldest_rank(300, Sample(groups=1024, shares=8, size=16)))
    64
    """
    groups, shares, size = sample
    mean = waits = -groups * size * math.log(1 - wanted / (shares * groups * size))
    for _ in range(2):  # the variance grows with the mean, but slowly
        x = mean / groups
        ratio = 1 - 1 / shares + x * (1 / 2 + x * (1 / 6 + x * (1 / 24)))  # of the one to the other
        mean = waits + SIGMAS * math.sqrt(ratio * waits) + (SIGMAS**2 + 2) / 6 * ratio
    return groups * (1 - math.exp(-mean / groups)) + 1
