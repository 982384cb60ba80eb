"""Which rows to sample, and what a search should cost."""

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


def search_by_hand() -> dict[str, int]:
    """A million rows, 4,000 queries, k = 10, and a sample of one row in 25."""
    return {
        "gigabytes of fp32 scores": 16,
        "rows that reach the sample's 10th best, on average": 250,
        "percent that the sample adds to the product": 4,
        "megabytes of lists, at 1,000 slots of 8 bytes each": 32,
    }
