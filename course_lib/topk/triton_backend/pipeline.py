"""The rules that choose among the kernels. They look at shapes, never at the data."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from types import ModuleType

from torch import Tensor

from course_lib.interop.triton_device import takes_cpu_tensors
from course_lib.topk.integers import next_power_of_2
from course_lib.topk.launching import Plan
from course_lib.topk.triton_backend import (
    long_sort,
    maxima,
    merge,
    network,
    radix,
    radix_blocks,
    radix_stream,
)
from course_lib.topk.triton_backend.output import Output, new_output, write_in_order
from course_lib.topk.triton_backend.packing import packed
from course_lib.topk.triton_backend.replay import replay
from course_lib.topk.triton_backend.rows import FEW_ROWS, Rows, rows_of
from course_lib.topk.triton_backend.schedule import Buffer, Schedule

SHORT_ROW = 256  # one warp's network takes this many positions faster than a selection could
ONE_LAUNCH = 2048  # a few rows of this many narrow keys are sorted sooner than a launch is made
SMALL_INPUT = 2**20  # elements; the whole GPU counts these before one block has selected twice
MANY_WINNERS = 2**18  # storing more down columns, one at a time, costs more than a launch
SMALLEST_SAVING = 8  # with smaller groups, two selections in many blocks cost more than one
SHORTEST_GROUPED = (8192, 1024)  # the least N for which group maxima pay: few rows, and many


def group_size(rows: Rows, k: int) -> int:
    """How many neighbours share a maximum, or 1 if maxima would not pay.

    They leave n / g maxima and k * g candidates to select from, which is least at g = sqrt(n / k).
    From g = 16 up they take a fifteenth of the input's memory; below, they number under 16 k.
    """
    if rows.n < max(SHORTEST_GROUPED[rows.count > FEW_ROWS], 8 * k):
        return 1
    balanced = min(64, 1 << ((rows.n // k).bit_length() // 2))
    group = min(balanced, max(16, 4096 // next_power_of_2(k)))
    two_slow_selections = rows.n > radix.LONGEST_ROW and k * group > radix.LONGEST_ROW // 2
    saves_little = group < SMALLEST_SAVING or rows.count * rows.n <= SMALL_INPUT
    return 1 if two_slow_selections and saves_little else group


def short_row(rows: Rows) -> int:
    """The longest row that is sorted sooner than selected from. 64-bit keys are sorted twice."""
    return SHORT_ROW if rows.key_dtype.itemsize < 8 else SHORT_ROW // 4


def worth_selecting(rows: Rows, k: int) -> bool:
    """Whether to select k of the positions before sorting, rather than sort them all."""
    cheap = rows.count <= network.FEW_ROWS and rows.key_dtype.itemsize <= 2
    short = ONE_LAUNCH if cheap and rows.chosen is None else short_row(rows)
    longest = network.longest_row(rows)
    if rows.length > longest:
        return k <= longest or 4 * k < 3 * rows.length
    return rows.length > short and 2 * k <= next_power_of_2(rows.length)  # half the network


def best_groups(rows: Rows, k: int, group: int) -> Rows:
    """The part of each row that may hold winners: its k best groups, a top-k problem itself."""
    return rows.only(select(narrow(maxima.group_maxima(rows, group), k), k), group)


def narrow(rows: Rows, k: int) -> Rows:
    group = group_size(rows, k)
    return rows if group == 1 else best_groups(rows, k, group)


def ready_for_passes(rows: Rows, k: int, sorted: bool) -> Rows:
    """Every pass over strided rows wastes most of what it reads, so make one in place of many."""
    if rows.step == 1 or rows.chosen is not None or rows.n <= radix.LONGEST_ROW:
        return rows
    size = rows.buffer.dtype.itemsize
    outputs = 3.5 if sorted else 5  # of the six that scratch may take, what the other steps leave
    if 0.9 * rows.n * size <= outputs * k * (size + 8):
        return packed(rows)
    return best_groups(rows, k, 4) if 12 * k <= rows.n < 32 * k else rows


def selector_for(rows: Rows) -> ModuleType:
    if radix_stream.pays(rows):
        return radix_stream
    scattered = rows.step > 1 and rows.chosen is not None and rows.count <= network.FEW_ROWS // 2
    longest = radix.LONGEST_ROW // (2 if scattered else 1)  # a lone block fetches sectors slowly
    return radix if rows.length <= longest else radix_blocks


def select(rows: Rows, k: int, selector: ModuleType | None = None) -> Buffer:
    """The indices of the k best of each row, increasing. By default, the quickest way."""
    winners = rows.scratch(k, rows.index_dtype)
    (selector or selector_for(rows)).find_and_store(rows, k, winners, None)
    return winners


def sorter_for(rows: Rows) -> Callable[[Rows, int, Output], None]:
    """The quickest way to sort all the positions of `rows`."""
    if rows.length <= network.longest_row(rows):
        return network.write_sorted
    return long_sort.write_sorted if long_sort.pays(rows) else merge.write_sorted


def schedule_topk(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool
) -> tuple[Schedule, Output]:
    """Narrow, select, sort: each step only where it pays."""
    rows, sorted = rows_of(input, dim, largest, k), sorted and k > 1
    all_win = k == input.shape[dim]
    _, _, k, *_ = rows.schedule.planned
    if sorted or rows.count > FEW_ROWS or rows.n > radix.LONGEST_ROW:  # else one launch does it all
        rows = narrow(rows, k)
    out = new_output(rows, k)
    if sorted or rows.length <= short_row(rows):
        if worth_selecting(rows, k):
            rows = ready_for_passes(rows, k, sorted)
            rows = rows.only(select(rows, k))
        sorter_for(rows)(rows, k, out)
    elif all_win:
        write_in_order(rows, k, out)
    else:
        rows = ready_for_passes(rows, k, sorted)
        if out.step > 1 and rows.count * k > MANY_WINNERS:
            write_in_order(rows.only(select(rows, k)), k, out)
        else:
            selector_for(rows).find_and_store(rows, k, None, out)
    return rows.schedule, out


def prepare(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Plan:
    """Choose and compile the kernels for a CUDA tensor's range of calls."""
    return replay(*schedule_topk(input, k, dim, largest, sorted), input.device)


def topk(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[Tensor, Tensor]:
    """The contract's answer by ordinary launches: `dim` >= 0, k >= 1, and no empty tensor."""
    schedule, out = schedule_topk(input, k, dim, largest, sorted)
    tensors = schedule.run(input)
    return tensors[out.elements], tensors[out.indices]


def plan(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[str, str]:
    """The kernels that `topk` would launch, in order, and why.

    >>> import torch
    >>> kernels, reason = plan(torch.empty(4, 50257), 50, 1, True, True)
    >>> kernels
    'maxima > select x2 > network'
    >>> reason
    'of 50,257 elements only the 50 best groups of 32 can win; one network sorts the 50 winners'
    """
    schedule, _ = schedule_topk(input, k, dim, largest, sorted)
    names = [step.name for step in schedule.steps]
    repeats = [(name, len(list(same))) for name, same in itertools.groupby(names)]
    kernels = " > ".join(name if count == 1 else f"{name} x{count}" for name, count in repeats)

    rows = rows_of(input, dim, largest)
    if "maxima" in names:
        *_, group, _band, _tile = schedule.launches[0].arguments
        start = f"of {rows.n:,} elements only the {k:,} best groups of {group} can win"
    elif "pack" in names:
        start = "k is too large for group maxima, and many passes read a contiguous copy faster"
    elif "select" in names or "report" in names:
        start = f"a row of {rows.n:,} fits one block's registers"
    elif "stream" in names:
        start = f"one block rereads a row of {rows.n:,} from the cache, for each byte of the key"
    elif "histogram" in names:
        start = f"k is too large for group maxima, and a row of {rows.n:,} for one block"
    else:
        start = f"selecting {k:,} of {rows.n:,} first would save nothing"
    finish = {
        "network": f"one network sorts the {k:,} winners",
        "merge": f"{k:,} winners are too many for one network",
        "gather": f"{k:,} winners are enough for PyTorch's radix sort to beat merging",
    }
    return kernels, f"{start}; {finish.get(names[-1], 'the winners need no sorting')}"


def refusal(input: Tensor, k: int, dim: int) -> str | None:
    """Why the kernels cannot run on `input`, or None if they can."""
    if input.is_cuda or (input.is_cpu and takes_cpu_tensors()):
        return None
    return (
        f"the input is on {input.device}: Triton needs a CUDA tensor, or a CPU tensor "
        "after course_lib.teaching.setup() has started the simulator"
    )
