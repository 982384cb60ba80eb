"""Which lane holds which element in `mma.sync.m16n8k16`, as part 1's thread-value layouts."""

from course_lib.layout import Layout


def a_fragment_layout() -> Layout:
    """Map (lane, value) to a position in A's 16 x 16 tile, which is row + 16 * column."""
    return Layout(((4, 8), (2, 2, 2)), ((32, 1), (16, 8, 128)))
