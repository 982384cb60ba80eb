"""A sample that keeps neighbours apart (write it)

Return the layout. Take as many tiles as there are whole steps of `spacing` in a
strip.

Save, then run check("sample_in_strips") in the lesson.
Stuck? Run hint("sample_in_strips").
"""

from course_lib.layout import Layout


def sample_strips(n: int, spacing: int) -> Layout:
    """From (place in a tile, tile) to a row of the corpus, for a sample of one row in `spacing`.

    The corpus is cut into 128 strips of `n // 128` rows. A tile has one row from each strip, and
    each tile lies `spacing` rows further down the strips than the one before.

    >>> print(sample_strips(1000, 2))
    (128, 3):(7, 2)
    """
    raise NotImplementedError
