"""A search that changes its mind (solution)

`topk` breaks ties by position, so positions must be in the order of the rows. The
library gets there more cheaply: it sorts a list again only if it sees a tie.
"""

import torch
from torch import Tensor

from course_lib.topk import topk


def best_of_lists(
    scores: Tensor, rows: Tensor, counts: Tensor, k: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each list's k best scores and their rows, and whether the list proves them the best.

    The lowest row wins a tie. A list that proves nothing may give any scores and rows.
    """
    capacity = scores.shape[1]
    unused = torch.arange(capacity, device=scores.device) >= counts[:, None]
    scores = scores.masked_fill(unused, -torch.inf)
    rows, slots = rows.masked_fill(unused, 2**31 - 1).sort(dim=1)
    scores = scores.gather(1, slots)
    values, places = topk(scores, k)
    proved = (counts >= k) & (counts <= capacity)
    return values, rows.gather(1, places), proved
