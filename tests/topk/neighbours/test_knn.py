"""The contract of `knn`, on the CPU and on whichever path a GPU takes."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.topk import explain_knn, knn
from course_lib.topk.neighbours import blockwise, plan
from course_lib.topk.neighbours.api import DTYPES, METRICS, knn_op
from course_lib.topk.neighbours.variant import MOST_SLOTS


def is_shared(x):
    return torch._C._is_cow_tensor(x)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.data(), st.integers(0, 9), st.integers(0, 120), st.integers(0, 9))
def test_any_shape_in_any_blocks_is_the_stable_sort(whole, assert_exact, data, q, n, d):
    k, metric = data.draw(st.integers(0, n)), data.draw(st.sampled_from(METRICS))
    dtype = data.draw(st.sampled_from(DTYPES))
    queries, corpus = whole(q, d, dtype, most=2), whole(n, d, dtype, most=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blockwise, "allowance", lambda *_: 0)
        patch.setattr(blockwise, "LEAST_WORKSPACE", data.draw(st.integers(1, 20_000)))
        assert_exact(knn(queries, corpus, k, metric=metric), queries, corpus, k, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_real_numbers_agree_with_fp64(any_device, assert_nearest, metric, dtype):
    torch.manual_seed(0)
    queries, corpus = (torch.randn(rows, 104, device=any_device).to(dtype) for rows in (20, 9001))
    assert_nearest(knn(queries, corpus, 25, metric=metric), queries, corpus, 25, metric)


@pytest.mark.parametrize("metric", METRICS)
def test_nan_infinity_and_zero_vectors(any_device, whole, assert_exact, metric):
    queries, corpus = whole(5, 16, device=any_device), whole(3000, 16, device=any_device)
    queries[1], queries[2, 3], queries[3, 0] = 0, torch.nan, torch.inf
    corpus[7], corpus[2000, 1], corpus[50, 2], corpus[900, 5] = 0, torch.nan, torch.inf, -torch.inf
    assert_exact(knn(queries, corpus, 6, metric=metric), queries, corpus, 6, metric)


LAYOUTS = {
    "transposed": lambda x: x.T.contiguous().T,
    "padded rows": lambda x: torch.cat([x, x], 1)[:, : x.shape[1]],
    "misaligned": lambda x: torch.cat([x[0, :1], x.flatten()])[1:].view(x.shape),
    "every other column": lambda x: x.repeat_interleave(2, 1)[:, ::2],
    "expanded": lambda x: x[:1].expand(x.shape),
    "lazily negated": torch._neg_view,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_strides(any_device, whole, assert_exact, layout):
    queries, corpus = whole(9, 16, device=any_device), whole(2000, 16, device=any_device)
    for pair in ((layout(queries), corpus), (queries, layout(corpus))):
        assert_exact(knn(*pair, 5, metric="l2"), *pair, 5, "l2")


def test_lower_precision_elsewhere_changes_nothing(any_device, assert_nearest):
    torch.manual_seed(0)
    queries, corpus = (torch.randn(rows, 64, device=any_device) for rows in (64, 4096))
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast(any_device):
            answer = knn(queries, corpus, 8)
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_nearest(answer, queries, corpus, 8, "dot")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_copies_of_a_row_tie_wherever_they_lie(any_device, dtype):
    torch.manual_seed(0)
    queries, originals = (
        torch.randn(rows, 72, device=any_device).to(dtype) for rows in (40, 10_001)
    )
    values, indices = knn(queries, originals.repeat(3, 1), 3, metric="l2")
    assert (indices.diff() == 10_001).all() and (values.diff() == 0).all()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_copy_on_write_inputs_stay_shared(any_device, whole, metric, dtype):
    originals = whole(3, 16, dtype, any_device), whole(2000, 16, dtype, any_device)
    clones = [torch._lazy_clone(x) for x in originals]
    knn(*clones, 4, metric=metric)
    assert all(map(is_shared, clones))


def test_it_compiles_whole_for_any_size(any_device, whole, assert_exact):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    def search(x, y, k):
        return knn(x, y, k, metric="l2")

    compiled = torch.compile(search, backend=backend, fullgraph=True, dynamic=True)
    for q, n, k in ((3, 2000, 4), (7, 2500, 9)):
        queries, corpus = whole(q, 16, device=any_device), whole(n, 16, device=any_device)
        assert_exact(compiled(queries, corpus, k), queries, corpus, k, "l2")
    assert len(graphs) == 1
    torch.library.opcheck(knn_op, (queries, corpus, 3, "cosine"))


def test_results_carry_no_gradient():
    x = torch.eye(3, requires_grad=True)
    values, indices = knn(x, x, 1)
    assert not values.requires_grad and indices.flatten().tolist() == [0, 1, 2]


X = torch.zeros(3, 4)


@pytest.mark.parametrize("function", [knn, explain_knn])
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((X.tolist(), X, 1), TypeError, "'queries' must be Tensor"),
        ((X[0], X, 1), ValueError, r"queries must have a row for each vector, not shape \(4,\)"),
        ((X, X.long(), 1), TypeError, "corpus must be float16, bfloat16 or float32"),
        ((X, X.half(), 1), TypeError, "but the corpus is torch.float16"),
        ((X, X.to("meta"), 1), ValueError, "but the corpus on meta"),
        ((X, X.T, 1), ValueError, "a query has 4 numbers, but a row of the corpus has 3"),
        ((X, X.to_sparse(), 1), NotImplementedError, "dense"),
        ((X, X, 4), RuntimeError, "k is 4, of 3"),
        ((X, X, -1), RuntimeError, "k is -1"),
        ((X, X, 1.0), TypeError, "'k' must be int"),
    ],
)
def test_bad_arguments_are_explained(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)


def test_an_unknown_metric_is_explained():
    with pytest.raises(ValueError, match=r"one of .*'l2'.*not 'euclidean'"):
        knn(X, X, 1, metric="euclidean")


@given(st.integers(40_000, 10**7), st.sampled_from([2, 4, 8, 16, 32, 64, 128]))
@settings(derandomize=True)
def test_the_strips_are_out_of_step_with_a_corpus_that_repeats(n, copies):
    assert n // copies % plan.strip_length(n) != 0


def sizes(most):
    return st.floats(0, 1).map(lambda power: round(most**power))


@settings(max_examples=300, deadline=None, derandomize=True)
@given(sizes(10**7), sizes(plan.MOST_ROWS), sizes(512), sizes(plan.MOST_K), st.booleans())
def test_every_plan_can_run_within_the_allowance(q, more_rows, eighths, k, with_norms):
    n, d = min(104 * k + 160 + more_rows, plan.MOST_ROWS), 8 * eighths
    p = plan.plan_for(q, n, d, k, with_norms, 132)
    if not p.spacing:
        assert 8 * q * n <= max(4 << 20, plan.allowance(q, k, 0)) and n <= MOST_SLOTS
        return
    groups = p.groups(n)
    assert 1 <= min(p.rank, k) < min(groups, MOST_SLOTS) and groups * p.spacing * 32 <= n
    assert k + 128 < p.capacity <= MOST_SLOTS
    assert 1 <= p.sample_splits <= groups // 4 and max(p.splits, p.lead_splits) <= -(-n // 128)
    assert 1 <= p.warpgroups <= 4 and (not p.lead_splits or p.queries > 64 * p.warpgroups)
    assert p.drain_every >= 1 and (p.threads > 32 or p.capacity <= plan.WARP_SLOTS)
    held = min(q, p.queries) * 8 * (2 + max(p.capacity, groups)) + 4 * n * bool(p.lead_splits)
    assert held <= plan.allowance(q, k, 2 * n * d)
