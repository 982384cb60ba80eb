"""Rounding sizes in plain Python, which is quicker than Triton or the DSL and needs neither."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def next_power_of_2(n: int) -> int:
    """The least power of two that is at least `n`.

    >>> [next_power_of_2(n) for n in (0, 1, 2, 3, 4, 5)]
    [1, 1, 2, 4, 4, 8]
    """
    return 1 << max(0, n - 1).bit_length()


def log2(n: int) -> int:
    """Rounded down."""
    return n.bit_length() - 1
