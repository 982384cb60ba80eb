"""Mend a draw that can pick a banned token (solution)

A token owns the start of its stretch and not the end, as a uniform may be 0 and
never 1. A stretch of length 0 then holds nothing at all. At a server's thousands
of tokens a second, once in 16 million is about every hour.
"""

from torch import Tensor


def token_at(weights: Tensor, uniforms: Tensor) -> Tensor:
    """For each row, the column whose stretch of the running total holds the uniform's share.

    `weights` is (rows, n) and need not add up to 1. A uniform is at least 0, and less than 1.

    >>> token_at(torch.tensor([[1.0, 0.0, 3.0]] * 2), torch.tensor([0.2, 0.25])).tolist()
    [0, 2]
    """
    running = weights.cumsum(1)
    target = uniforms[:, None] * running[:, -1:]
    return (running <= target).sum(1)
