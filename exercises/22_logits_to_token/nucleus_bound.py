"""A bound for the nucleus (meet the budget)

Return a logit such that the tokens that reach it hold at least `top_p` of the
row's mass. Do not sort, and do not select: sums and maxima are all that a pass
over a row can give. `top_p` is less than 1.

Budget: about as few survivors as the lesson's argument leaves.

Save, then run check("nucleus_bound") in the lesson.
Stuck? Run hint("nucleus_bound").
"""

import torch
from torch import Tensor


def nucleus_bound(logits: Tensor, top_p: float) -> float:
    """A logit that every token of this row's nucleus reaches, found without sorting.

    >>> round(nucleus_bound(torch.tensor([0.7, 0.2, 0.05, 0.05]).log(), 0.6), 3)  # log(0.4 / 4)
    -2.303
    """
    raise NotImplementedError
