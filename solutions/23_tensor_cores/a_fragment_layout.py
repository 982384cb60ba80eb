"""Who holds A? (solution)

Each stride is one sentence of the description. A is four 8 x 8 blocks, and a lane
has one pair of neighbours in each: two bfloat16 numbers, which fill one register.
"""

from course_lib.layout import Layout


def a_fragment_layout() -> Layout:
    """Map (lane, value) to a position in A's 16 x 16 tile, which is row + 16 * column."""
    return Layout(((4, 8), (2, 2, 2)), ((32, 1), (16, 8, 128)))
