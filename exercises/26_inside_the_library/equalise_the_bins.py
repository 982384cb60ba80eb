"""Bins that fill evenly (write it)

Write `equalised_bins`. First cut the keys' range into `bins` equal bins, best
first: bin 0 starts at the greatest key, and each is
`width = (greatest - least) // bins + 1` keys wide. Count the keys in each.

A key that lies `down` below the top of its bin is then beaten by about all the keys
of earlier bins, plus `count * down // width` of its own. Its new bin is that number
times `bins`, divided by the number of keys and rounded down. Do not sort.

Save, then run check("equalise_the_bins") in the lesson.
Stuck? Run hint("equalise_the_bins").
"""


def equalised_bins(keys: list[int], bins: int) -> list[int]:
    """A new bin for each key, from 0 to `bins` - 1, such that the bins fill about evenly.

    >>> equalised_bins([99, 98, 97, 96, 95, 94, 93, 0], bins=8)
    [0, 0, 1, 1, 2, 2, 3, 7]
    """
    raise NotImplementedError
