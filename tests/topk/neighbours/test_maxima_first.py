"""`knn`'s Triton path, on a GPU or else on the simulator."""

import contextlib

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.teaching import has_gpu
from course_lib.topk import dispatch, explain_knn, knn
from course_lib.topk.integers import ceil_div
from course_lib.topk.neighbours import choice, maxima_first
from course_lib.topk.neighbours.api import DTYPES, METRICS
from course_lib.topk.neighbours.blockwise import LEAST_WORKSPACE
from course_lib.topk.neighbours.maxima_first import GROUP
from course_lib.topk.neighbours.plan import allowance

pytest.importorskip("triton")

from course_lib.teaching.triton_checks import simulated_gpu, trace

DEVICE = "cuda" if has_gpu() else "cpu"


def search(queries, corpus, k, metric, group=GROUP):
    """With no GPU, a stray access or a read of unwritten scratch memory is a fault."""
    with contextlib.nullcontext() if has_gpu() else trace(queries, corpus):
        return maxima_first.search(queries, corpus, k, metric, group)


@pytest.mark.slow
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("q", "group"), [(1, 1), (70, GROUP)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_whole_numbers_nans_and_zeros(whole, assert_exact, metric, q, group, dtype):
    queries, corpus = whole(q, 37, dtype, DEVICE, most=1), whole(301, 37, dtype, DEVICE, most=1)
    queries[1:2], queries[2:3, 3], queries[3:4, 0] = 0, torch.nan, torch.inf
    corpus[7], corpus[200, 1], corpus[50, 2], corpus[300, 5] = 0, torch.nan, torch.inf, -torch.inf
    assert_exact(search(queries, corpus, 5, metric, group), queries, corpus, 5, metric)


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "number"), [("dot", -torch.inf), ("l2", torch.nan)])
def test_the_worst_scores_still_beat_the_places_past_the_end(assert_exact, metric, number):
    queries, corpus = torch.ones(70, 37, device=DEVICE), torch.full((33, 37), number, device=DEVICE)
    corpus[32] = 1
    assert_exact(search(queries, corpus, 2, metric), queries, corpus, 2, metric)


@pytest.mark.slow
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_second_look_gives_the_same_bits_as_the_first(assert_nearest, metric, dtype):
    torch.manual_seed(0)
    counts, n, d = ((3, 12, 20, 200), 30_000, 200) if has_gpu() else ((70,), 150, 37)
    for q in counts:  # each has a tiling of its own
        queries, corpus = (torch.randn(rows, d, device=DEVICE).to(dtype) for rows in (q, n))
        twice, once = (search(queries, corpus, 3, metric, group) for group in (GROUP, 1))
        assert all(map(torch.equal, twice, once))
        assert_nearest(twice, queries, corpus, 3, metric)


@pytest.mark.slow
@pytest.mark.parametrize("q", [3, 70])
def test_aligned_rows_which_triton_may_copy_asynchronously(whole, assert_exact, q):
    queries, corpus = whole(q, 128, device=DEVICE), whole(130, 128, device=DEVICE)
    assert_exact(search(queries, corpus, 2, "l2"), queries, corpus, 2, "l2")


@pytest.mark.slow
@pytest.mark.parametrize("capability", [75, 80])
def test_older_cards_and_strided_shared_inputs(whole, assert_exact, capability):
    originals = whole(40, 3, torch.float16).T, whole(200, 80, torch.float16)[:, ::2]
    queries, corpus = map(torch._lazy_clone, originals)
    with simulated_gpu(capability):
        answer = maxima_first.search(queries, corpus, 4, "l2", GROUP)
    assert torch._C._is_cow_tensor(queries) and torch._C._is_cow_tensor(corpus)
    assert_exact(answer, queries, corpus, 4, "l2")


def test_kernels_that_fail_leave_the_call_to_the_plain_path(whole, assert_exact, monkeypatch):
    def broken(*_, **__):
        raise OSError("no compiler")

    monkeypatch.setattr(dispatch, "failures", {})
    monkeypatch.setattr(choice, "triton_plan_or_objection", lambda *_: maxima_first.Plan(2, 1))
    monkeypatch.setattr(maxima_first, "search", broken)
    queries, corpus = whole(3, 8), whole(100, 8)
    assert explain_knn(queries, corpus, 4).backend == "triton"
    with pytest.warns(RuntimeWarning, match="Triton kernels of knn.*no compiler"):
        assert_exact(knn(queries, corpus, 4), queries, corpus, 4, "dot")


def sizes(most):
    return st.floats(0, 1).map(lambda power: round(most**power))


@settings(max_examples=500, deadline=None, derandomize=True)
@given(sizes(10**7), sizes(10**9), sizes(4096), sizes(10**4), st.booleans())
def test_every_plan_can_run_within_the_allowance(q, more_rows, d, k, with_norms):
    n = k + more_rows
    plan = maxima_first.plan_for(q, n, d, 2, k, with_norms)
    if isinstance(plan, str):
        assert 5 * q * (n + d) > LEAST_WORKSPACE or not with_norms
        return
    groups, twice = ceil_div(n, plan.group), plan.group > 1
    floats = plan.queries * (d + groups + twice * 3 * k * plan.group) + n * (twice and with_norms)
    assert k <= groups and 1 <= plan.queries <= q
    assert 4 * floats <= max(allowance(q, k, 2 * n * d), LEAST_WORKSPACE)
