"""Write the contract down as code (write it)

Return `(values, indices)`: the first k of a stable sort of `input` along `dim`,
descending if `largest`. Inputs are CPU tensors of any dtype and shape. Use
`torch.sort` or `argsort`, and `narrow(dim, start, length)`. The two helpers that
are imported are not needed.

Save, then run check("reference_topk") in the lesson.
Stuck? Run hint("reference_topk").
"""

import torch
from torch import Tensor

from course_lib.topk.keys import ordered_keys, values_at


def by_sorting(input: Tensor, k: int, dim: int = -1, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The first k of a stable sort.

    >>> by_sorting(torch.tensor([1.0, 3.0, torch.nan, 3.0, 3.0]), 3)
    (tensor([nan, 3., 3.]), tensor([2, 1, 3]))
    """
    raise NotImplementedError
