"""Find the floor (solution)

While some warps wait for memory, others compute, so at best the shorter job hides
entirely behind the longer. No kernel can do better, and a good one comes within a fifth.
"""

from course_lib.examples.measuring.roofline import Card


def least_time(read: int, written: int, flops: int, card: Card) -> tuple[float, str]:
    """The least microseconds for a kernel, and what sets them: "memory" or "compute".

    >>> least_time(3000, 1000, 500, Card(1e9, 1e9))
    (4.0, 'memory')
    """
    moving = 1e6 * (read + written) / card.bytes_per_second
    computing = 1e6 * flops / card.flops_per_second
    return (moving, "memory") if moving >= computing else (computing, "compute")
