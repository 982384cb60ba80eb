"""Reread only the best groups (meet the budget)

`best_groups` has read the row once, and `chosen` lists its k best groups in
increasing order. Group g is the GROUP keys from index g * GROUP on, and the last
group may be short. This kernel ignores all that and reads the whole row again.
Make it read only the chosen groups.

Save, then run check("reread_groups") in the lesson.
Stuck? Run hint("reread_groups").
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
    index = tl.arange(0, N)
    real = index < n
    store_best(tl.load(keys + index, mask=real, other=lowest(tl.int32)), index, k, winners)


def select_by_groups(keys: torch.Tensor, k: int, group: int) -> torch.Tensor:
    """The indices of the k greatest int32 keys, increasing. There are at least k groups."""
    chosen, winners = best_groups(keys, k, group), new(keys, k)
    sizes = triton.next_power_of_2(len(keys)), triton.next_power_of_2(k), group
    second_look_kernel[(1,)](ConstTensorWrapper(keys), chosen, winners, len(keys), k, *sizes)
    return winners
