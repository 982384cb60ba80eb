"""The least time that a kernel can take, from two counts and two speeds."""

from typing import NamedTuple


class Card(NamedTuple):
    bytes_per_second: float
    flops_per_second: float


H100 = Card(3.35e12, 67e12)  # NVIDIA's data sheet for the SXM card: memory, and float32 arithmetic


def least_time(read: int, written: int, flops: int, card: Card) -> tuple[float, str]:
    """The least microseconds for a kernel, and what sets them: "memory" or "compute".

    >>> least_time(3000, 1000, 500, Card(1e9, 1e9))
    (4.0, 'memory')
    """
    moving = 1e6 * (read + written) / card.bytes_per_second
    computing = 1e6 * flops / card.flops_per_second
    return (moving, "memory") if moving >= computing else (computing, "compute")
