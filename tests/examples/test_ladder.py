"""Every rung of lessons 16 and 17 keeps the contract, and refuses what it cannot take."""

import pytest
import torch

from course_lib.lessons.shared import ladder
from course_lib.teaching import hard_inputs
from course_lib.teaching.cute_checks.device import gpu_runs_dsl
from course_lib.teaching.simulator import simulate

pytest.importorskip("cutlass")

ONE_TILE = [rung for rung, module in ladder.RUNGS.items() if module in ("one_tile", "last_rung")]


def length_for(rung):
    """Past the list's capacity, or just into a second tile, and never a whole tile."""
    return 516 if rung in ONE_TILE else 4100


@pytest.mark.slow
@pytest.mark.parametrize("rung", ladder.RUNGS)
def test_each_rung_keeps_the_contract(rung):
    x = hard_inputs.make("mixed", len(hard_inputs.KINDS) - 1, length_for(rung), k=7)
    _, indices = ladder.climb(rung, x, 7, seed=1, trace=False).result
    assert torch.equal(indices, x.argsort(descending=True, stable=True)[:, :7])


@pytest.mark.slow
@pytest.mark.parametrize("rung", ["counting_finish", "cluster_a_row", "dependent_launch"])
def test_a_flood_of_ties_is_searched_out(rung):
    x = hard_inputs.make("three_finite", 1, length_for(rung))
    assert ladder.climb(rung, x, 5, seed=2, trace=False).barriers > 100


def test_a_sample_that_holds_every_winner_costs_a_search_and_no_winner():
    x = hard_inputs.make("normal", 1, 4 * 4096)
    x[0, :128:4] += 10
    assert ladder.climb("sampled_bound", x, 32, trace=False).barriers > 7


def test_the_checker_rejects_a_wrong_answer(monkeypatch):
    x = hard_inputs.make("normal", 1, 8)
    monkeypatch.setattr("course_lib.teaching.simulator.read_only", lambda x: x.flip(1))
    with pytest.raises(AssertionError, match="knock_out: row 0"):
        ladder.climb("knock_out", x, 2)


@pytest.mark.parametrize(
    ("x", "k", "complaint"),
    [
        (torch.zeros(1, 6), 2, "whole, aligned vectors"),
        (torch.zeros(1, 9)[:, 1:], 2, "whole, aligned vectors"),
        (torch.zeros(1, 8).half(), 2, "float32"),
        (torch.zeros(1, 4100), 2, "at most 4,096"),
        (torch.zeros(1, 512), 129, "k must be from 1 to 128"),
        (torch.zeros(1, 8), 9, "k must be from 1 to 8"),
    ],
)
def test_a_rung_refuses_what_it_cannot_take(x, k, complaint):
    answer = [buffer.make("cpu") for buffer in ladder.buffers("mask_filter", x, k)]
    with pytest.raises(Exception, match=complaint):
        simulate(ladder.launcher_of("mask_filter"), x, *answer)


@pytest.mark.gpu
@pytest.mark.parametrize("rung", ladder.RUNGS)
def test_each_rung_keeps_the_contract_on_a_gpu(rung):
    if not gpu_runs_dsl((9, 0) if rung in ladder.NEED_HOPPER else (8, 0)):
        pytest.skip("this GPU cannot run the rung")
    x = hard_inputs.make("mixed", 56, 4096 if rung in ONE_TILE else 30_004, k=100, device="cuda")
    _, indices = ladder.checked(rung, x, 100)(x)
    assert torch.equal(indices.cpu(), x.cpu().argsort(descending=True, stable=True)[:, :100])
