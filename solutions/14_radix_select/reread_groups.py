"""Reread only the best groups (solution)

An element outside the chosen groups is beaten by each of their k maxima, so it
cannot win. The groups are listed in increasing order, so positions rise with
indices, and `store_best` still gives a tie to the lowest index.
"""

import torch
import triton
import triton.language as tl

from course_lib.examples.selection import best_groups, new
from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import lowest, store_best


@triton.jit(do_not_specialize=["k"])
def second_look_kernel(
    keys: tl.const, chosen: tl.const, winners: tl.tensor, n: int, k: int,
    N: tl.constexpr, K: tl.constexpr, GROUP: tl.constexpr,
) -> None:  # fmt: skip
    """Store the indices of the k greatest of n keys, increasing. N and K are n and k rounded up."""
    position = tl.arange(0, K * GROUP)
    slot = position // GROUP
    index = tl.load(chosen + slot, mask=slot < k, other=0) * GROUP + position % GROUP
    real = (slot < k) & (index < n)
    store_best(tl.load(keys + index, mask=real, other=lowest(tl.int32)), index, k, winners)


def select_by_groups(keys: torch.Tensor, k: int, group: int) -> torch.Tensor:
    """The indices of the k greatest int32 keys, increasing. There are at least k groups."""
    chosen, winners = best_groups(keys, k, group), new(keys, k)
    sizes = triton.next_power_of_2(len(keys)), triton.next_power_of_2(k), group
    second_look_kernel[(1,)](ConstTensorWrapper(keys), chosen, winners, len(keys), k, *sizes)
    return winners
