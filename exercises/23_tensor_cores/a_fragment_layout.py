"""Who holds A? (write it)

Write the thread-value layout of the atom's 16 x 16 tile of A. Lane 4 q + p holds
eight values. Values 0 and 1 are in row q, columns 2 p and 2 p + 1. Values 2 and 3
are eight rows below those. Values 4 to 7 are eight columns to the right of values
0 to 3. The check shows one lane's values, as (row, column).

Save, then run check("a_fragment_layout") in the lesson.
Stuck? Run hint("a_fragment_layout").
"""

from course_lib.layout import Layout


def a_fragment_layout() -> Layout:
    """Map (lane, value) to a position in A's 16 x 16 tile, which is row + 16 * column."""
    raise NotImplementedError
