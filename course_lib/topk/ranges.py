"""One plan for a range of shapes.

In a decoding loop the rows grow by one element on every call, and a router's row count changes with
every batch. Choosing a kernel takes ten times as long as launching it, so we do not choose for each
shape. We round the sizes up, choose for those, and give the kernel the exact sizes as arguments.
"""

import bisect
import functools
from collections.abc import Hashable, Sequence

import torch

SIGNIFICANT_BITS = 6  # of a rounded N or k, which is then at most 3% too large
H100_SMS = 132  # a CPU tensor is planned for as if it were on that card

# A call's numbers: rows, N, k, the stride along a row, the same for the results, and then the
# layout from a row's number to its offset: the sizes of all modes but the last, and their strides.
# It is a bare tuple because making a named one would take a twentieth of a small call's time.
Sizes = tuple[int, ...]


def sizes_of(shape: Sequence[int], strides: Sequence[int], k: int, dim: int) -> Sizes:
    """The numbers of a call along the non-negative `dim`. Axes that run on are coalesced.

    >>> sizes_of((2, 3, 8), (24, 8, 1), k=5, dim=2)  # 6 rows, 8 apart
    (6, 8, 5, 1, 1, 8)
    >>> sizes_of((2, 3, 8), (24, 8, 1), k=2, dim=1)  # their layout is (8, 2):(1, 24)
    (16, 3, 2, 8, 8, 8, 1, 24)
    """
    rows = 1
    sizes: list[int] = []
    steps: list[int] = []
    for axis in range(len(shape) - 1, -1, -1):
        size = shape[axis]
        if axis == dim:
            result_step = rows
        elif size != 1:
            rows *= size
            if sizes and strides[axis] == sizes[-1] * steps[-1]:
                sizes[-1] *= size
            else:
                sizes.append(size)
                steps.append(strides[axis])
    n = shape[dim]
    # A lone row is described like the first of many, so that it needs no other variant.
    return (rows, n, k, strides[dim], result_step, *sizes[:-1], *(steps or [n]))


def round_up(size: int, bits: int = SIGNIFICANT_BITS) -> int:
    """The N or k that is planned for. A power of two stays itself, so no range straddles one.

    >>> [round_up(size) for size in (50, 1000, 1024, 1025, 50257)]
    [50, 1008, 1024, 1056, 51200]
    """
    dropped = max(0, size.bit_length() - bits)
    return -(-size >> dropped) << dropped


@functools.cache
def planned_row_counts(sms: int) -> list[int]:
    """Five to an octave. The rules compare the row count with multiples of the number of SMs.

    >>> planned_row_counts(132)[17:27]
    [41, 49, 57, 64, 66, 82, 99, 115, 128, 132]
    """
    waves = {(sms * quarters << power) >> 10 for quarters in (4, 5, 6, 7) for power in range(64)}
    return sorted((waves | {1 << power for power in range(64)}) - {0})


@functools.cache
def row_counts_for(device: torch.device) -> list[int]:
    if device.type != "cuda":
        return planned_row_counts(H100_SMS)
    return planned_row_counts(torch.cuda.get_device_properties(device).multi_processor_count)


def rounded(sizes: Sizes, row_counts: list[int]) -> tuple[int, int, int]:
    """The rows, N and k that a call is planned for."""
    rows, n, k, *_ = sizes
    return row_counts[bisect.bisect_left(row_counts, rows)], round_up(n), round_up(k)


@functools.lru_cache(maxsize=1024)
def kind_of_rows(sizes: Sizes, itemsize: int) -> Hashable:
    """All that a plan may depend on in a call's `sizes[1:]`, which leave out the row count."""

    def alignment(number: int) -> tuple[bool, ...]:
        """What a compiler may assume: multiples of 16 elements or bytes, and that 32 bits do."""
        return number % 16 == 0, number * itemsize % 16 == 0, number < 2**31

    n, k, step, _, *layout = sizes
    interleaved = layout[len(layout) // 2] < step  # neighbouring rows share sectors
    strides = tuple(number if number < 16 else alignment(number) for number in sizes[2:])
    return round_up(n), round_up(k), k == n, alignment(n), interleaved, strides


def result_layout(shape: Sequence[int], k: int, dim: int) -> tuple[Sizes, Sizes]:
    """The shape and the contiguous strides of a call's results."""
    result, strides = list(shape), [1]
    result[dim] = k
    for size in result[:0:-1]:
        strides.append(strides[-1] * size)
    return tuple(result), tuple(strides[::-1])
