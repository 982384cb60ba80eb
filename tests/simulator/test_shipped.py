"""The library's CuTe kernels, as compiled, on the inputs that broke other implementations.

The answer must be the contract's, and the run free of races, stray accesses and reads of unwritten
memory. The kernels are reached as a caller reaches them, by shape, so these tests know little of
the backend.
"""

import dataclasses
import re
from pathlib import Path

import pytest
import torch

from course_lib.teaching import hard_inputs, judge
from course_lib.teaching.simulator import KernelFault, ptx, simulate_topk, steps_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("dsl")]

F32, BF16, F16 = torch.float32, torch.bfloat16, torch.float16
EVERY_KIND = len(hard_inputs.KINDS) - 1  # "mixed" has one row of each of the others.
MANY = 10**6  # rows
CARDS = ["sm_90a", "sm_80"]


def hard_rows(n, k, dtype, largest, layout="contiguous", kinds=None):
    if kinds is None:
        rows = hard_inputs.make("mixed", EVERY_KIND, n, dtype, k=k, largest=largest)
    else:
        made = [hard_inputs.make(kind, 1, n, dtype, k=k, largest=largest) for kind in kinds.split()]
        rows = torch.cat(made)
    return hard_inputs.lay_out(layout, rows, largest)


def assert_exact(x, k, largest=True, sorted=True, *, rows=None, card="sm_90a"):
    """Run `x` with the kernels that a batch of so many `rows` like its own would get."""
    n, stride = x.shape[1], x.stride(0)
    aligned = x.data_ptr() % 16 == stride * x.itemsize % 16 == 0
    like = x.new_empty(n + 1)[1 - aligned :][:n].expand(rows or len(x), n)
    steps = steps_for(like, k, largest, sorted, card)
    run = simulate_topk(x, k, largest, sorted, steps=steps, card=card, seed=k, trace=False)
    assert judge.fault(x, run.result, k, -1, largest, sorted) is None
    assert not run.never_written["values"] and not run.never_written["indices"]
    assert all(f".target {card}\n" in launch.ptx for launch in run.launches)
    return run


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(
    ("rows", "n", "k", "dtype", "largest", "layout"),
    [
        (MANY, 64, 8, F32, True, "contiguous"),
        (MANY, 128, 4, BF16, False, "aligned_rows"),
        (MANY, 77, 16, F32, False, "padded_rows"),
        (MANY, 101, 3, F32, True, "offset_by_one"),
        (MANY, 33, 5, F16, True, "offset_by_one"),
        (MANY, 3, 3, F32, True, "padded_rows"),
        (MANY, 1, 1, BF16, True, "contiguous"),
        (MANY, 256, 32, F32, True, "contiguous"),
        (MANY, 511, 2, BF16, True, "contiguous"),
        (1, 100, 6, F32, False, "contiguous"),
        (1, 16, 13, F16, False, "contiguous"),
    ],
    ids=str,
)
def test_short_rows(card, rows, n, k, dtype, largest, layout):
    assert_exact(hard_rows(n, k, dtype, largest, layout), k, largest, rows=rows, card=card)


@pytest.mark.parametrize("rows", [1, MANY])
@pytest.mark.parametrize("largest", [True, False])
def test_scores_that_differ_only_in_their_last_bits(rows, largest):
    centres = torch.tensor([1.0, -1.0, 0.0, -0.0, 3.4028e38, -3.4028e38]).view(torch.int32)
    noise = torch.randint(300, (len(centres), 128), generator=torch.Generator().manual_seed(0))
    assert_exact((centres[:, None] + noise.int()).view(F32), 7, largest, rows=rows)


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(
    ("rows", "n", "k", "dtype", "largest", "sorted", "layout"),
    [
        (MANY, 1001, 40, F32, True, True, "padded_rows"),
        (MANY, 1024, 33, BF16, False, True, "contiguous"),
        (1, 603, 50, F16, True, False, "offset_by_one"),
        (1, 40, 40, F32, False, True, "contiguous"),
        (1000, 4096, 64, F32, True, True, "contiguous"),
        (1000, 1500, 1400, F32, True, True, "contiguous"),
        (MANY, 20_001, 24, BF16, True, True, "padded_rows"),
    ],
    ids=str,
)
def test_rows_that_one_block_takes(card, rows, n, k, dtype, largest, sorted, layout):
    x = hard_rows(n, k, dtype, largest, layout)
    assert_exact(x, k, largest, sorted, rows=rows, card=card)


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(
    ("n", "k", "dtype", "largest", "kinds"),
    [
        (33_001, 300, F32, True, None),
        (50_257, 50, BF16, True, "normal few_values at_the_end three_finite side_by_side"),
        (131_072, 10, F16, False, "normal nan_heavy descending"),
        (20_000, 5000, F32, True, "normal few_values clustered"),
        (9001, 9001, BF16, False, "random_bits masked"),
    ],
    ids=str,
)
def test_a_few_long_rows(card, n, k, dtype, largest, kinds):
    x = hard_rows(n, k, dtype, largest, "padded_rows", kinds)
    run = assert_exact(x, k, largest, rows=1, card=card)
    assert card == "sm_90a" or {launch.cluster for launch in run.launches} == {(1, 1, 1)}


def test_an_h100_gives_one_long_row_a_cluster():
    assert assert_exact(torch.randn(1, 50_257), 50).launches[-1].cluster != (1, 1, 1)


@pytest.mark.parametrize("card", CARDS)
@pytest.mark.parametrize(("dtype", "largest"), [(F32, True), (BF16, False)], ids=str)
def test_maxima_first_and_a_second_look(card, dtype, largest):
    x = hard_rows(
        2**23 // dtype.itemsize + 5, 3, dtype, largest, "padded_rows", "normal few_values"
    )
    assert len(assert_exact(x, 3, largest, card=card).launches) > 1


@pytest.mark.parametrize(
    "instruction", [r"(bar|barrier)(\.cta)?\.sync[^;]*", r"cp\.async\.wait_[^;]*"]
)
def test_a_shipped_kernel_would_be_caught_without_its_waits(monkeypatch, instruction):
    def execute(launch, options, real=ptx.execute):
        text, removed = re.subn(rf"\b{instruction};", "", launch.ptx)
        assert removed
        return real(dataclasses.replace(launch, ptx=text), options)

    monkeypatch.setattr(ptx, "execute", execute)
    with pytest.raises(KernelFault):
        assert_exact(torch.randn(1, 4096), 64, rows=1000)


@pytest.mark.parametrize(
    ("kind", "lift", "rare"),
    [("normal", 0, set()), ("three_finite", 0, {"ties"}), ("normal", 10, {"retry"})],
)
def test_only_a_hard_row_leaves_the_common_path(kind, lift, rare):
    x = hard_inputs.make(kind, 1, 4096)
    x.view(8, 128, 4)[:, 5::6] += lift  # a few threads then hold more than the list has room for
    run = simulate_topk(x, 100)
    assert judge.fault(x, run.result, 100) is None
    assert {Path(traffic.line.file).stem for traffic in run.traffic} & {"ties", "retry"} == rare


def test_the_input_is_only_read_and_stays_shared():
    x = torch.randn(2, 4096)._lazy_clone()
    run = simulate_topk(x, 64)
    assert torch._C._is_cow_tensor(x) and not run.select("scores", "write").traffic
    assert run.select("scores").sectors >= x.nbytes // 32


def test_a_lazily_negated_tensor_is_ranked_by_its_values():
    x = torch.randn(2, 64)
    assert torch.equal(simulate_topk(x._neg_view(), 8).result[0], (-x).topk(8).values)


@pytest.mark.parametrize(
    ("x", "k", "options", "complaint"),
    [
        (torch.zeros(2, 8).double(), 2, {}, "float32, bfloat16 or float16"),
        (torch.zeros(2, 8), 9, {}, "k must be from 1 to 8"),
        (torch.zeros(2, 8), 2, {"card": "sm_75"}, "'sm_90a' or 'sm_80'"),
    ],
)
def test_what_the_kernels_cannot_take_is_refused(x, k, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        simulate_topk(x, k, **options)
