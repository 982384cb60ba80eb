"""The kernels on rows that are windows, run in the simulator."""

import functools

import pytest
import torch

from course_lib.teaching import hard_inputs, judge
from course_lib.teaching.simulator import read_only, simulate, unwritten
from course_lib.topk import ranges
from course_lib.topk.cute_backend import backend, launchers, rules
from course_lib.topk.cute_backend.variants import Varlen
from course_lib.topk.torch_compat import address_of

pytest.importorskip("cutlass")
pytestmark = pytest.mark.slow

F32, BF16, I32, I64 = torch.float32, torch.bfloat16, torch.int32, torch.int64


@functools.cache
def kernel(variant):
    from course_lib.topk.cute_backend import compiled

    return compiled.build(variant, rules.H100.arch)


def simulate_windows(x, k, starts, lengths, largest, index_dtype, rows):
    """With the kernels that a batch of so many `rows` would get."""
    varlen = Varlen(lengths.itemsize, index_dtype.itemsize, starts is not None)
    steps = backend.steps_for(x[:1].expand(rows, -1), k, largest, True, rules.H100, varlen)

    def launch(x, starts, lengths, values, indices):
        at_starts = 0 if starts is None else address_of(starts)
        sizes, plan = (
            ranges.sizes_of(x.shape, x.stride(), k, 1),
            launchers.plan_of(steps, x, kernel),
        )
        plan(
            address_of(x),
            values.data_ptr(),
            indices.data_ptr(),
            sizes,
            at_starts,
            address_of(lengths),
        )

    values, indices = x.new_empty(len(x), k), torch.empty(len(x), k, dtype=index_dtype)
    inputs = [tensor if tensor is None else read_only(tensor) for tensor in (x, starts, lengths)]
    return simulate(launch, *inputs, unwritten(values), unwritten(indices), seed=k), values, indices


@pytest.mark.parametrize(
    ("rows", "n", "k", "dtype", "largest", "integers", "index_dtype", "kernels"),
    [
        (10**6, 100, 8, F32, True, I32, I32, 1),
        (1, 250, 5, F32, False, I64, I64, 1),
        (10**6, 12, 16, BF16, False, I64, I32, 1),
        (10**6, 1000, 40, F32, True, I32, I64, 1),
        (200, 40_000, 300, BF16, False, I64, I32, 1),
        (1, 30_000, 2048, F32, True, I32, I32, 1),
        (1000, 11_000, 12_000, BF16, True, I32, I64, 1),
        (1, 2**21, 3, F32, True, I64, I32, 3),
    ],
    ids=str,
)
def test_each_window_is_ranked_alone(rows, n, k, dtype, largest, integers, index_dtype, kernels):
    huge = torch.iinfo(integers).max
    windows = [(0, n), (3, n // 8), (1, k - 1), (n - 2, huge), (5, 0)]
    if kernels == 1:
        windows += [(-4, k + 1), (huge, 7), (2, -3), (n // 3, n // 2), (7, 1), (0, 3 * k)]
    x = hard_inputs.make(
        "mixed" if n < 2000 else "normal", len(windows), n, dtype, k=k, largest=largest
    )
    starts, lengths = torch.tensor(windows, dtype=integers).T.contiguous()
    run, values, indices = simulate_windows(x, k, starts, lengths, largest, index_dtype, rows)

    assert len(run.launches) == kernels and not any(run.never_written.values())
    for row, (start, length) in enumerate(windows):
        window = x[row, max(start, 0) :][: max(length, 0)]
        filled = min(k, len(window))
        answer = values[row, :filled], indices[row, :filled].long()
        assert judge.fault(window, answer, filled, -1, largest) is None
        assert (indices[row, filled:] == -1).all()
        assert (values[row, filled:] == (-torch.inf if largest else torch.inf)).all()


def test_the_work_follows_the_lengths_and_nothing_outside_them_is_read():
    x, costs = torch.randn(1, 40_000, dtype=BF16), []
    for length in (40_000, 4000):
        lengths = torch.tensor([length])
        run, _, _ = simulate_windows(x, 300, None, lengths, False, I32, rows=200)
        assert run.select("x").sectors < 1.2 * length * x.itemsize / 32
        costs.append(run.instructions)
    assert costs[1] < costs[0]
