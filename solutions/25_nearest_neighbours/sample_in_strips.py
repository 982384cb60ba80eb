"""A sample that keeps neighbours apart (solution)

Cutting `corpus[::spacing]` into tiles gives the strides (spacing, 128 x spacing).
Here the short stride belongs to the tiles, so neighbours never share a group.
"""

from course_lib.layout import Layout


def sample_strips(n: int, spacing: int) -> Layout:
    """From (place in a tile, tile) to a row of the corpus, for a sample of one row in `spacing`.

    The corpus is cut into 128 strips of `n // 128` rows. A tile has one row from each strip, and
    each tile lies `spacing` rows further down the strips than the one before.

    >>> print(sample_strips(1000, 2))
    (128, 3):(7, 2)
    """
    length = n // 128
    return Layout((128, length // spacing), (length, spacing))
