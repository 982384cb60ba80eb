"""Find the floor (write it)

A kernel reads and writes these numbers of bytes, and does this many flops. Return the
least microseconds that it can take on `card`, and which limit sets them. `card` has
`bytes_per_second` and `flops_per_second`.

Save, then run check("least_time") in the lesson.
Stuck? Run hint("least_time").
"""

from course_lib.examples.measuring.roofline import Card


def least_time(read: int, written: int, flops: int, card: Card) -> tuple[float, str]:
    """The least microseconds for a kernel, and what sets them: "memory" or "compute".

    >>> least_time(3000, 1000, 500, Card(1e9, 1e9))
    (4.0, 'memory')
    """
    raise NotImplementedError
