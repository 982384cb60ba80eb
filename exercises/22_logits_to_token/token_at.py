"""Mend a draw that can pick a banned token (find the bug)

`token_at` draws by inverse CDF. It passes any test with random uniforms, but about
once in 16 million draws it returns a token whose weight is 0. Find out when, and
mend it.

Save, then run check("token_at") in the lesson.
Stuck? Run hint("token_at").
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
    return (running < target).sum(1)
