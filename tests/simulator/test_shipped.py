"""Every shipped CuTe kernel, in the simulator, on the inputs that broke other implementations.

The answer must be the contract's, and the run free of races, stray accesses and reads of
unwritten memory. Teams are made as small as their design allows, to keep the runs short.
"""

import itertools
from unittest.mock import Mock

import pytest
import torch

from course_lib.teaching import hard_inputs, judge
from course_lib.teaching.simulator import (
    KernelFault,
    backend_module,
    hardware,
    simulate_topk,
    steps_for,
)
from course_lib.topk import formats

rules = backend_module("rules")
F32, BF16, F16 = torch.float32, torch.bfloat16, torch.float16
EVERY_KIND = len(hard_inputs.KINDS) - 1  # "mixed" has one row of each of the others.
MANY = 10**6  # rows
OLDER_CARD = rules.H100._replace(arch="sm_80", clusters=False, shared_bytes=10**5)


def hard_rows(n, k, dtype, largest, layout="contiguous", kinds=None):
    if kinds is None:
        rows = hard_inputs.make("mixed", EVERY_KIND, n, dtype, k=k, largest=largest)
    else:
        made = [hard_inputs.make(kind, 1, n, dtype, k=k, largest=largest) for kind in kinds.split()]
        rows = torch.cat(made)
    return hard_inputs.lay_out(layout, rows, largest)


def assert_exact(x, k, largest, sorted=True, steps=None):
    run = simulate_topk(x, k, largest, sorted, steps=steps, seed=k, trace=False)
    assert judge.fault(x, run.result, k, -1, largest, sorted) is None
    assert not any(run.never_written.values())
    return run


def team(x, k, largest, **changes):
    """The select variant that the library uses for rows like these, with another team."""
    like = x.new_empty(1000, 4096)
    return steps_for(like, k, largest)[-1].variant._replace(**changes)


def select_step(variant, n, k, sorted=True, held=8, second_look=False):
    """A launch with room for `held` survivors to a thread."""
    return rules.select_step(variant, n, k, sorted, held * variant.threads, second_look)


def assert_exact_as_one_of(rows, x, k, largest):
    """Run `x` with the lanes kernel that so many rows like its own would get, in small blocks."""
    variant = steps_for(x, k, largest)[0].variant
    step = rules.lanes_step(rows, x.shape[1], k, variant.order, variant.aligned, rules.H100)
    assert_exact(x, k, largest, steps=[step._replace(numbers=(*step.numbers[:-1], 64))])
    return step.variant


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
        (1, 100, 6, F32, False, "contiguous"),
    ],
    ids=str,
)
def test_short_rows(rows, n, k, dtype, largest, layout):
    assert_exact_as_one_of(rows, hard_rows(n, k, dtype, largest, layout), k, largest)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [F32, BF16], ids=str)
def test_every_lanes_variant(dtype):
    order = steps_for(torch.empty(1, 8, dtype=dtype), 1)[0].variant.order
    lengths = [order.per_vector * 2**i + loose for i in range(9) for loose in (-1, 0)]
    shapes = {
        rules.lanes_step(rows, n, k, order, n % order.per_vector == 0, rules.H100).variant: (
            (rows, n, k)
        )
        for rows, n, k in itertools.product((1, MANY), lengths, (1, 2, 3, 8, 13, 32))
        if k <= n
    }
    for number, (variant, (rows, n, k)) in enumerate(shapes.items()):
        largest = number % 3 > 0
        x = hard_rows(n, k, dtype, largest, kinds="near_ties three_finite nan_heavy")
        ran = assert_exact_as_one_of(rows, x, k, largest)
        assert ran._replace(order=order) == variant


@pytest.mark.parametrize("rows", [1, MANY])
@pytest.mark.parametrize("largest", [True, False])
def test_scores_that_differ_only_in_the_bits_that_tickets_drop(rows, largest):
    centres = torch.tensor([1.0, -1.0, 0.0, -0.0, 3.4028e38, -3.4028e38]).view(torch.int32)
    noise = torch.randint(300, (len(centres), 128), generator=torch.Generator().manual_seed(0))
    x = (centres[:, None] + noise.int()).view(F32)
    assert_exact_as_one_of(rows, x, 7, largest)


@pytest.mark.parametrize(
    ("n", "k", "dtype", "largest", "sorted", "layout"),
    [
        (1001, 20, F32, True, True, "padded_rows"),
        (1024, 33, BF16, False, True, "contiguous"),
        (603, 50, F16, True, False, "offset_by_one"),
        (40, 40, F32, False, True, "contiguous"),
        (600, 1, F32, True, True, "contiguous"),
    ],
    ids=str,
)
def test_rows_that_one_block_holds(monkeypatch, n, k, dtype, largest, sorted, layout):
    monkeypatch.setattr(rules, "suits_lanes", lambda *_: False)
    assert_exact(hard_rows(n, k, dtype, largest, layout), k, largest, sorted)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "threads", "blocks", "k", "dtype", "largest", "sorted"),
    [
        pytest.param(2047, 64, 1, 40, F32, False, False, id="two warps"),
        pytest.param(3501, 32, 1, 24, F32, True, True, id="a sampled bound"),
        pytest.param(4099, 32, 1, 17, BF16, False, True, id="a sampled bound, 16 bits"),
        pytest.param(2501, 32, 4, 70, F32, True, True, id="a cluster"),
        pytest.param(8500, 64, 2, 20, F16, True, False, id="a cluster that streams"),
    ],
)
def test_larger_teams_and_longer_rows(n, threads, blocks, k, dtype, largest, sorted):
    x = hard_rows(n, k, dtype, largest, "padded_rows")
    variant = team(x, k, largest, threads=threads, blocks=blocks)
    assert_exact(x, k, largest, sorted, [select_step(variant, n, k, sorted)])


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "largest"), [(F32, True), (BF16, False)], ids=str)
def test_maxima_first_and_a_second_look(dtype, largest):
    k, n = 3, 9 * 1024 // dtype.itemsize + 5
    x = hard_rows(n, k, dtype, largest, "padded_rows")
    first = steps_for(x.new_empty(1, 2**24), k, largest)[0].variant._replace(threads=32)
    maxima, small = rules.maxima_step(first, n), team(x, k, largest, threads=32, blocks=1)
    small = small._replace(second_look=True)
    choose = select_step(small, maxima.numbers[1], k, False)
    look_again = select_step(small, n, k, second_look=True)
    run = assert_exact(x, k, largest, steps=[maxima, choose, look_again])
    assert len(run.launches) == 3


@pytest.mark.slow
@pytest.mark.parametrize("card", [rules.H100, OLDER_CARD], ids=lambda card: card.arch)
def test_a_full_sized_team(card):
    x = hard_rows(33_001, 300, F32, True, kinds="few_nans")
    assert_exact(x, 300, True, steps=steps_for(x, 300, card=card))


@pytest.mark.slow
def test_the_largest_k_on_a_row_that_fills_one_bin():
    k = rules.H100.most_k
    assert_exact(hard_rows(2 * k + 1, k, F32, True, kinds="clustered"), k, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "blocks", "k", "dtype", "largest", "sorted", "kinds"),
    [
        pytest.param(301, 1, 301, BF16, True, True, None, id="the whole row"),
        pytest.param(1300, 1, 330, F32, False, False, "few_values nan_heavy", id="streamed"),
        pytest.param(700, 2, 500, F16, False, True, "random_bits masked", id="a cluster"),
    ],
)
def test_a_k_beyond_the_room_is_taken_in_slices(n, blocks, k, dtype, largest, sorted, kinds):
    x = hard_rows(n, k, dtype, largest, "padded_rows", kinds)
    step = select_step(team(x, 64, largest, threads=32, blocks=blocks), n, k, sorted)
    assert rules.slices_of(step) > 1
    assert_exact(x, k, largest, sorted, [step])


@pytest.mark.parametrize("kind", ["normal", "constant", "masked_tail"])
def test_slices_of_an_ordinary_row_need_no_search(monkeypatch, kind):
    search = Mock(side_effect=AssertionError("the slow way out"))
    monkeypatch.setattr(backend_module("retry"), "next_window", search)
    x = hard_rows(2048, 500, F32, True, kinds=kind)
    assert_exact(x, 500, True, steps=[select_step(team(x, 64, True, threads=32), 2048, 500)])


def test_a_list_that_overflows_a_little_costs_one_more_pass(monkeypatch):
    retry = backend_module("retry")
    monkeypatch.setattr(retry, "next_window", passes := Mock(wraps=retry.next_window))
    x = hard_rows(4096, 40, F32, True, kinds="normal")
    step = select_step(team(x, 40, True, threads=32), 4096, 40)
    assert_exact(x, 40, True, steps=[step._replace(numbers=(*step.numbers[:-1], 128))])
    assert passes.call_count == 32


def test_winners_side_by_side_need_only_a_humbler_bound(monkeypatch):
    kernel, retry = backend_module("select_kernel"), backend_module("retry")
    passes = Mock(wraps=kernel.bound_and_filter)
    monkeypatch.setattr(kernel, "bound_and_filter", passes)
    monkeypatch.setattr(retry, "next_window", Mock(side_effect=AssertionError("the slow way out")))
    x = hard_rows(4096, 400, F32, True, kinds="side_by_side")
    steps = [select_step(team(x, 400, True, threads=128), 4096, 400)]
    assert_exact(x, 400, True, steps=steps)
    assert passes.call_count == 2 * 128


def test_a_shipped_kernel_would_be_caught_reading_a_tile_before_it_arrives(monkeypatch):
    monkeypatch.setattr(hardware, "wait_for_copies", lambda: None)
    with pytest.raises(KernelFault):
        simulate_topk(torch.randn(1, 1000), 40)


@pytest.mark.parametrize(
    ("module", "way_out", "n", "k", "kinds"),
    [
        ("select_kernel", "take_ties", 1001, 20, "three_finite"),
        ("counting", "draw_guide", 1500, 1400, "normal"),
        ("finish", "sort_by_sample", 1500, 1400, "few_values"),
        ("tickets", "zoom_in", 64, 8, "near_ties"),
        ("lanes_kernel", "true_place", 64, 8, "near_ties"),
    ],
)
def test_the_hard_inputs_do_reach_the_overflow_paths(monkeypatch, module, way_out, n, k, kinds):
    monkeypatch.setattr(rules, "suits_lanes", lambda *_: module in ("tickets", "lanes_kernel"))
    spy = Mock(wraps=getattr(backend_module(module), way_out))
    monkeypatch.setattr(backend_module(module), way_out, spy)
    assert_exact(hard_rows(n, k, F32, True, kinds=kinds), k, True)
    assert spy.called


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "way", "blocks", "n", "k", "kinds"),
    [
        ("retry", "narrowed", 1, 4001, 40, "few_values"),
        ("retry", "narrowed", 8, 4001, 40, "few_values at_the_end"),
        ("select_kernel", "finish_few", 8, 4001, 10, "normal"),
        ("select_kernel", "take_ties", 8, 4001, 40, "three_finite"),
        ("counting", "draw_guide", 8, 1001, 800, "normal"),
        ("finish", "sort_by_sample", 8, 2001, 1900, "few_values"),
    ],
)
def test_a_team_takes_each_of_its_ways(monkeypatch, module, way, blocks, n, k, kinds):
    spy = Mock(wraps=getattr(backend_module(module), way))
    monkeypatch.setattr(backend_module(module), way, spy)
    x = hard_rows(n, k, F32, True, kinds=kinds)
    variant = team(x, k, True, threads=32, blocks=blocks, vectors=4)
    assert_exact(x, k, True, steps=[select_step(variant, n, k, held=64 if k > 40 else 8)])
    assert spy.called


def test_a_shipped_kernel_would_be_caught_without_its_barriers(monkeypatch):
    monkeypatch.setattr(hardware, "sync_block", lambda: None)
    with pytest.raises(KernelFault):
        simulate_topk(torch.randn(1, 4000), 40)


@pytest.mark.slow
def test_steps_made_with_the_real_rules_are_taken_too():
    pytest.importorskip("cutlass")
    from course_lib.topk.cute_backend import rules

    order = formats.Order(formats.FP32, True)
    assert_exact(
        torch.randn(2, 700),
        9,
        True,
        steps=rules.steps_for(2, 700, 9, order, True, True, rules.H100),
    )
