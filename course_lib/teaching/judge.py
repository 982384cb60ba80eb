"""Whether an answer is the first k of a stable sort, decided without sorting the input.

An answer is right exactly when each winner beats the next, and k - 1 elements of the row beat the
last. That takes one pass on the input's own device, so it can judge 10^8 elements on a GPU.
"""

import torch
from torch import Tensor

from course_lib.topk.keys import bits_of, ordered_keys

__all__ = ["fault"]


def beats(a: Tensor, a_index: Tensor, b: Tensor, b_index: Tensor, largest: bool) -> Tensor:
    """Where element a comes before element b in a stable sort."""
    greater = (a > b) | (a.isnan() & ~b.isnan())
    less = (a < b) | (b.isnan() & ~a.isnan())
    ahead, behind = (greater, less) if largest else (less, greater)
    return ahead | (~behind & (a_index < b_index))


def fault(
    input: Tensor,
    answer: tuple[Tensor, Tensor],
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
) -> str | None:
    """What is wrong with `answer` as the top k of `input`, or None if it keeps the contract.

    >>> scores = torch.tensor([5.0, 9.0, 5.0])
    >>> fault(scores, (torch.tensor([9.0, 5.0]), torch.tensor([1, 0])), 2)
    >>> fault(scores, (torch.tensor([9.0, 5.0]), torch.tensor([1, 2])), 2)
    'row 0 leaves out index 0 (5.0), which beats index 2 (5.0)'
    """
    shape = list(input.shape)
    shape[dim] = k
    expected = zip(("values", "indices"), answer, (input.dtype, torch.int64), strict=True)
    for name, result, dtype in expected:
        if (list(result.shape), result.dtype, result.device) != (shape, dtype, input.device):
            found = f"{list(result.shape)} of {result.dtype} on {result.device}"
            return f"{name} should be {shape} of {dtype} on {input.device}, not {found}"
    if answer[0].numel() == 0:
        return None
    rows, values, indices = (
        tensor.detach().movedim(dim, -1).reshape(-1, tensor.shape[dim])
        for tensor in (input, *answer)
    )

    def element(row: int, index: Tensor | int) -> str:
        return f"index {int(index)} ({rows[row, index].item()})"

    if at := _first((indices < 0) | (indices >= rows.shape[1])):
        return f"row {at[0]} has index {int(indices[at])}, outside its {rows.shape[1]} elements"
    if at := _first(bits_of(rows).gather(1, indices) != bits_of(values)):
        return f"row {at[0]} has {values[at].item()}, not the bits at {element(at[0], indices[at])}"
    if not sorted:
        indices, by_index = indices.sort(dim=1)
        values = values.gather(1, by_index)
        order = ordered_keys(values).argsort(dim=1, descending=largest, stable=True)
        values, indices = values.gather(1, order), indices.gather(1, order)
    in_order = beats(values[:, :-1], indices[:, :-1], values[:, 1:], indices[:, 1:], largest)
    if at := _first(~in_order):
        row, place = at
        first, second = element(row, indices[at]), element(row, indices[row, place + 1])
        if first == second:
            return f"row {row} repeats {first}"
        return f"row {row} puts {first} before {second}"
    columns = torch.arange(rows.shape[1], device=rows.device)
    ahead = beats(rows, columns, values[:, -1:], indices[:, -1:], largest)
    if at := _first(ahead.scatter_(1, indices, False)):
        missed, last = element(*at), element(at[0], indices[at[0], -1])
        return f"row {at[0]} leaves out {missed}, which beats {last}"
    return None


def _first(wrong: Tensor) -> tuple[int, int] | None:
    """The row and column of the first True."""
    if not wrong.any():
        return None
    return divmod(int(wrong.flatten().to(torch.uint8).argmax()), wrong.shape[1])
