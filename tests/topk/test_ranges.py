"""The numbers of a call, and how they are rounded."""

import itertools

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.layout import Layout
from course_lib.topk import ranges

quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@quick
@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.data())
def test_the_sizes_say_where_every_row_starts(shape, data):
    x = torch.arange(torch.Size(shape).numel()).view(shape)
    x = x.permute(data.draw(st.permutations(range(x.ndim))))[:: data.draw(st.integers(1, 2))]
    dim = data.draw(st.integers(0, x.ndim - 1))
    rows, n, k, step, result_step, *layout = ranges.sizes_of(x.shape, x.stride(), 1, dim)
    middle = len(layout) // 2
    start_of = Layout((*layout[:middle], rows), tuple(layout[middle:]))
    offsets = [[start_of(row) + column * step for column in range(n)] for row in range(rows)]
    assert offsets == x.movedim(dim, -1).reshape(-1, n).tolist()
    assert result_step == ranges.result_layout(x.shape, k, dim)[1][dim]


@quick
@given(st.integers(1, 2**40) | st.integers(1, 5000))
def test_rounding_adds_little_and_never_passes_a_power_of_two(size):
    top = ranges.round_up(size)
    assert size <= top <= min(size * 33 / 32, 1 << (size - 1).bit_length())
    assert ranges.round_up(top) == top


def test_row_counts_keep_whole_waves_and_powers_of_two():
    for sms in (40, 108, 132):
        counts = ranges.planned_row_counts(sms)
        assert {1, 2, 3, 256, 2**40, sms, 2 * sms, 8 * sms, sms // 2} <= set(counts)
        assert all(top <= 1.25 * (below + 1) for below, top in itertools.pairwise(counts[:200]))
