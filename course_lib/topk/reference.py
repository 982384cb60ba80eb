"""The contract's answer in plain torch operations.

`by_sorting` is the definition. On a CPU, `by_selection` gives the same answer without sorting the
losers. Both move values as integers, because a float copy may change a NaN's bits.
"""

import math

import torch
from torch import Tensor

from course_lib.topk.keys import ordered_keys, values_at

SORTED_UP_TO = 2048  # elements; below this, selection's extra calls cost more than they save
GROUPED_FROM = [(768, 384), (2048, 64)]  # N, and N / k, at which a look at the group maxima pays
FEW = 16  # so few winners are sorted at almost no cost
HEAP_SHARE = 64  # torch.topk is several times slower for a k above N / this
SHORT_ROW = 4096  # its columns take so few bits that 64-bit keys can usually spare them
BATCH = 1 << 18  # elements for a thread at a time, so that the temporaries stay in its cache

_TORCH_TOPK = torch.library.get_kernel("aten::topk", "CPU")


def by_sorting(input: Tensor, k: int, dim: int = -1, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The first k of a stable sort.

    >>> by_sorting(torch.tensor([1.0, 3.0, torch.nan, 3.0, 3.0]), 3)
    (tensor([nan, 3., 3.]), tensor([2, 1, 3]))
    """
    order = ordered_keys(input).argsort(dim=dim, descending=largest, stable=True)
    indices = order.narrow(dim, 0, k).clone(memory_format=torch.contiguous_format)
    return values_at(input, dim, indices), indices


def by_selection(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool
) -> tuple[Tensor, Tensor]:
    """Find each row's winners without sorting its losers. For CPU tensors."""
    moved = input.movedim(dim, -1)
    rows = moved.reshape(-1, moved.shape[-1])
    indices = rows.new_empty((len(rows), k), dtype=torch.int64)
    n = rows.shape[1]
    least_sizes = [*GROUPED_FROM, (768, 64)] if input.dtype == torch.float64 else GROUPED_FROM
    grouped = any(n >= max(least, ratio * k) for least, ratio in least_sizes)
    select, elements = (among_best_groups, 4 * BATCH) if grouped else (winners, BATCH)
    step = torch.get_num_threads() * max(1, elements // n)
    for batch, found in zip(rows.split(step), indices.split(step), strict=True):
        found.copy_(select(batch.contiguous(), k, largest, sorted))
    indices = indices.view(*moved.shape[:-1], k).movedim(-1, dim)
    indices = indices.clone(memory_format=torch.contiguous_format)  # a result may not be a view
    return values_at(input, dim, indices), indices


def among_best_groups(rows: Tensor, k: int, largest: bool, sorted: bool) -> Tensor:
    """`winners`, for long rows: cut each into groups of neighbours, and search only k of those.

    The winners lie in the k groups with the best maxima, the leftmost on a tie, because each of
    those groups holds an element that beats all that the others hold.
    """
    n = rows.shape[1]
    width = 1 << (math.isqrt(n // k) - 1).bit_length()
    whole = n - n % width
    groups = rows[:, :whole].unflatten(1, (-1, width))
    if rows.dtype in (torch.float16, torch.bfloat16):  # which a CPU compares slowly
        groups = groups.float()
    best = groups.amax(2) if largest else groups.amin(2)
    if not largest and best.isnan().any():  # amin lets a NaN hide its group's least element
        best = ordered_keys(groups).amin(2)
    starts = winners(best, k, largest, sorted=False).sort().values * width
    members = starts[:, :, None] + torch.arange(width, device=rows.device)
    leftover = torch.arange(whole, n, device=rows.device).expand(len(rows), -1)
    columns = torch.cat([members.flatten(1), leftover], dim=1)
    return columns.gather(1, winners(values_at(rows, 1, columns), k, largest, sorted))


def winners(rows: Tensor, k: int, largest: bool, sorted: bool) -> Tensor:
    """The columns of each row's k best elements."""
    if k == 1 and (largest or not rows.amax().isnan()):  # both take the first of equals
        return (rows.max(1, keepdim=True) if largest else rows.min(1, keepdim=True)).indices
    one_more_is_cheap = k < min(FEW, rows.shape[1]) and k != rows.shape[1] // HEAP_SHARE
    if rows.itemsize == 8 and one_more_is_cheap:  # wide keys are dear, and seldom tie
        _, sample_tied = unless_tied(rows[:: 1 + len(rows) // 8], k, largest)
        if sample_tied.sum() <= 1:
            found, tied = unless_tied(rows, k, largest)
            if tied.any():
                found[tied] = winners_by_packing(ordered_keys(rows[tied]), k, largest, sorted)
            return found
    return winners_by_packing(ordered_keys(rows), k, largest, sorted)


def unless_tied(rows: Tensor, k: int, largest: bool) -> tuple[Tensor, Tensor]:
    """Any top-k's columns, and the rows in which a tie or a NaN may have made them wrong."""
    best, found = any_topk(rows, k + 1, largest, True)
    beats = torch.gt if largest else torch.lt
    return found[:, :k], ~beats(best[:, :-1], best[:, 1:]).all(1)


def winners_by_packing(keys: Tensor, k: int, largest: bool, sorted: bool) -> Tensor:
    """With its column packed below it no key ties with another, so any top-k finds the winners."""
    n, packed = keys.shape[1], keys.long()
    columns = torch.arange(n, device=keys.device)
    tags = columns.flip(0) if largest else columns
    if keys.itemsize == 8 or n > 1 << 31:
        least, most = (int(extreme) for extreme in keys.aminmax())
        if (most - least + 1) * n >= 1 << 63:
            if n > SHORT_ROW:
                return winners_by_threshold(keys, k, largest, sorted)
            return winners_by_high_bits(keys, tags, k, largest, sorted)
        packed = packed - least
    return any_topk(torch.add(tags, packed, alpha=n, out=packed), k, largest, sorted)[1]


def winners_by_high_bits(keys: Tensor, tags: Tensor, k: int, largest: bool, sorted: bool) -> Tensor:
    """Pack the tags over the keys' lowest bits, and redo the rows in which those bits mattered."""
    n = keys.shape[1]
    packed = (keys & -(1 << n.bit_length())).bitwise_or_(tags)
    found = any_topk(packed, k, largest, sorted)[1]
    best = keys.gather(1, found)
    last = best.amin(1, keepdim=True) if largest else best.amax(1, keepdim=True)
    # If no loser beats the last winner, then every loser is clamped to it. The sums may wrap.
    clamped = (torch.maximum if largest else torch.minimum)(keys, last, out=packed)
    wrong = clamped.sum(1) != best.sum(1) + (n - k) * last[:, 0]
    if sorted:
        wrong |= (torch.lt if largest else torch.gt)(best[:, :-1], best[:, 1:]).any(1)
    if wrong.any():
        found[wrong] = winners_by_threshold(keys[wrong], k, largest, sorted)
    return found


def winners_by_threshold(keys: Tensor, k: int, largest: bool, sorted: bool) -> Tensor:
    """For keys too wide to pack: only a row whose k-th key has equals needs repair."""
    best, columns = any_topk(keys, k, largest, sorted)
    threshold = best.amin(1, keepdim=True) if largest else best.amax(1, keepdim=True)
    tied, places = keys == threshold, best == threshold
    if tied.count_nonzero() > places.count_nonzero():
        leftmost = tied & (tied.cumsum(1) <= places.sum(1, keepdim=True))
        columns[places] = leftmost.nonzero()[:, 1]
    if sorted:  # equal keys are now neighbours: order each run of them by column
        runs = (best != best.roll(1, 1)).cumsum(1)
        if (runs[:, -1] < k).any():
            columns = columns.gather(1, (runs * keys.shape[1] + columns).argsort(dim=1))
    return columns


def any_topk(rows: Tensor, k: int, largest: bool, sorted: bool) -> tuple[Tensor, Tensor]:
    """PyTorch's own CPU top-k, even while `override` routes `torch.topk` to this library."""
    cpu = torch.DispatchKeySet(torch.DispatchKey.CPU)
    values, indices = _TORCH_TOPK.call_boxed(cpu, rows, k, 1, largest, sorted)
    return values, indices


def refusal(input: Tensor, k: int, dim: int) -> str | None:
    """The reference takes every input."""
    return None


def plan(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[str, str]:
    """Which of the two methods `topk` uses, and why."""
    if not input.is_cpu:
        return "stable sort", "selection would make the host wait for the device"
    if input.numel() <= SORTED_UP_TO:
        return "stable sort", f"there are at most {SORTED_UP_TO} elements"
    return "selection", "only the winners need sorting"


def topk(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[Tensor, Tensor]:
    """The contract's answer, for checked arguments."""
    if plan(input, k, dim, largest, sorted)[0] == "selection":
        return by_selection(input, k, dim, largest, sorted)
    return by_sorting(input, k, dim, largest)
