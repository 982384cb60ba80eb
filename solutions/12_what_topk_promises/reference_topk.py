"""Write the contract down as code (solution)

A stable sort keeps equal scores in index order in either direction. The library
sorts integer keys in place of the floats, which gives the same order on every
device, and the rest of the lesson builds those keys.
"""

import torch
from torch import Tensor

from course_lib.topk.keys import ordered_keys, values_at


def by_sorting(input: Tensor, k: int, dim: int = -1, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The first k of a stable sort.

    >>> by_sorting(torch.tensor([1.0, 3.0, torch.nan, 3.0, 3.0]), 3)
    (tensor([nan, 3., 3.]), tensor([2, 1, 3]))
    """
    order = ordered_keys(input).argsort(dim=dim, descending=largest, stable=True)
    indices = order.narrow(dim, 0, k).clone(memory_format=torch.contiguous_format)
    return values_at(input, dim, indices), indices
