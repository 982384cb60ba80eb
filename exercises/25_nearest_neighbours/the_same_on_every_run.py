"""A search that changes its mind (find the bug)

On random numbers this finish is right. On a corpus with duplicates, it gives
different rows from one run to the next. A score may be minus infinity.

Save, then run check("the_same_on_every_run") in the lesson.
Stuck? Run hint("the_same_on_every_run").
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
    values, places = topk(scores, k)
    proved = (counts >= k) & (counts <= capacity)
    return values, rows.gather(1, places), proved
