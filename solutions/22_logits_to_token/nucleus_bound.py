"""A bound for the nucleus (solution)

Even if all V tokens were just under the bound, they would hold less than 1 - p,
so those that reach it hold more than p. The nucleus is the best few of those. The
argument needs only the row's total, so it never has to be tried again.
"""

import torch
from torch import Tensor


def nucleus_bound(logits: Tensor, top_p: float) -> float:
    """A logit that every token of this row's nucleus reaches, found without sorting.

    >>> round(nucleus_bound(torch.tensor([0.7, 0.2, 0.05, 0.05]).log(), 0.6), 3)  # log(0.4 / 4)
    -2.303
    """
    least_share = torch.tensor((1 - top_p) / len(logits), dtype=torch.float64)
    return float(logits.double().logsumexp(0) + least_share.log())
