"""Sectors, requests and bank conflicts, against part 1's counts."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.layout import Layout, count_bank_conflicts, count_sectors, make_ordered_layout
from course_lib.teaching import draw
from course_lib.teaching.simulator import KernelFault, simulate

pytestmark = pytest.mark.usefixtures("dsl")

COPY = "course_lib.examples.cute_first:copy"
thread_value_layouts = st.builds(
    lambda order: make_ordered_layout(((4, 8, 2), (2, 2)), (tuple(order[:3]), tuple(order[3:]))),
    st.permutations(range(5)),
)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(thread_value_layouts)
def test_the_sectors_are_those_that_the_layout_predicts(tv):
    x, y = torch.randn(256), torch.empty(256)
    run = simulate(COPY, x, y, tv, seed=0)
    assert torch.equal(x, y)
    assert run.select("x").sectors == run.select(kind="write").sectors == count_sectors(tv)
    assert run.requests == 2 * 2 * 4


@pytest.mark.parametrize(("stride", "width"), [(1, 1), (2, 1), (32, 1), (33, 1), (4, 4), (8, 4)])
def test_the_conflicts_are_those_that_the_layout_predicts(kernels, stride, width):
    run = simulate(kernels("counted").strided_stores, stride, width)
    predicted = count_bank_conflicts(Layout((32, width), (stride, 1)), vector=width)
    assert run.bank_conflicts == predicted


def test_lanes_that_skip_a_turn_do_not_join_another_turns_request(kernels):
    run = simulate(kernels("counted").taking_turns, torch.zeros(32))
    assert (run.requests, run.sectors) == (4, 4)


def test_the_summary_names_the_dearest_line():
    run = simulate(COPY, torch.zeros(128), torch.zeros(128), Layout((32, 4), (4, 1)))
    assert "64 sectors in 4 requests" in run.summary()
    assert "my_y[value] = my_x[value]" in run.summary()


@pytest.mark.parametrize(
    ("stride", "start", "widths"),
    [(4, 0, [16]), (6, 0, [8, 8]), (5, 0, [4] * 4), (4, 1, [4] * 4)],
)
def test_a_load_is_as_wide_as_its_alignment_can_be_proved(stride, start, widths):
    x, y = torch.zeros(260)[start:], torch.zeros(260)
    accesses = simulate(COPY, x, y, Layout((32, 4), (stride, 1)), True).select("x").accesses
    assert [access.size for access in accesses if access.thread == 0] == widths


def test_instructions_registers_spills_and_occupancy_are_the_compiled_kernels(kernels):
    x = torch.arange(1024.0)
    one, two = (simulate(kernels("counted").gather, x, 8, warps, False) for warps in (1, 2))
    assert two.instructions == 2 * one.instructions > 0
    assert (one.spills, one.occupancy, two.occupancy) == (0, 0.5, 1)
    assert 0 < one.registers <= 32 and "0 bytes spilled, occupancy 50%" in one.resources()
    assert simulate(kernels("counted").gather, x, 200, 1, True).spills >= 200 * 4


def test_a_run_and_its_faults_can_be_drawn(kernels):
    run = simulate(COPY, torch.zeros(128), torch.zeros(128), Layout((32, 4), (4, 1)))
    assert "x: 128 elements of global memory" in repr(draw(run))
    assert "y: " not in repr(draw(run, buffer="x"))
    planted = kernels("planted")
    for name in ("write_after_read", "one_past_the_end", "before_the_start", "barrier_in_a_branch"):
        with pytest.raises(KernelFault) as caught:
            simulate(planted.launch, torch.zeros(128, dtype=torch.int32), getattr(planted, name))
        assert caught.value.kind in repr(draw(caught.value))
