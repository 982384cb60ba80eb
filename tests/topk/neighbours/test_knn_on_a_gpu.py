"""What only a card can show of `knn`: large inputs, graphs, streams and memory."""

import pytest
import torch

from course_lib.topk import dispatch, explain_knn, knn
from course_lib.topk.neighbours import choice, plan

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def the_kernels_never_give_up():
    yield
    assert not {choice.KERNELS, choice.TRITON_KERNELS} & set(dispatch.failures)


def test_a_hopper_card_takes_the_fast_path(whole):
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("needs a Hopper card")
    queries, corpus = whole(9, 16, device="cuda"), whole(2000, 16, device="cuda")
    assert explain_knn(queries, corpus, 5, metric="l2").backend == "cute"
    in_fp32 = explain_knn(queries.float(), corpus.float(), 5, metric="l2")
    assert in_fp32.backend == "triton" and "round" in in_fp32.passed_over["cute"]
    assert "few scores" in explain_knn(queries, corpus, 5).reason


@pytest.mark.parametrize(
    ("q", "n", "d", "k", "metric", "dtype"),
    [
        (1, 300_001, 128, 10, "l2", torch.bfloat16),
        (50, 20_011, 1032, 100, "dot", torch.float16),
        (100, 30_000, 392, 1, "l2", torch.bfloat16),
        (300, 9000, 8, 33, "l2", torch.bfloat16),
        (700, 30_000, 1024, 7, "cosine", torch.bfloat16),
        (3, 400_000, 24, 4000, "l2", torch.bfloat16),
        (2, 700_000, 8, 8192, "l2", torch.bfloat16),
        (9000, 100, 64, 1, "l2", torch.bfloat16),
        (30, 13_600, 64, 9000, "l2", torch.bfloat16),
        (500, 3000, 64, 150, "l2", torch.bfloat16),
        (5000, 1000, 64, 3, "l2", torch.bfloat16),
        (33, 50_000, 100, 20, "l2", torch.bfloat16),
        (1, 300_001, 128, 10, "l2", torch.float32),
        (700, 90_001, 37, 33, "cosine", torch.float32),
        (500, 3000, 64, 900, "dot", torch.float32),
    ],
)
def test_whole_numbers_bit_for_bit(whole, assert_exact, q, n, d, k, metric, dtype):
    queries, corpus = whole(q, d, dtype, "cuda"), whole(n, d, dtype, "cuda")
    values, indices = knn(queries, corpus, k, metric=metric)
    some = torch.arange(0, q, q // 40 + 1)
    assert_exact((values[some], indices[some]), queries[some], corpus, k, metric)


ORDERS = {
    "all equal": lambda x: x[:1].repeat(len(x), 1),
    "few distinct": lambda x: x[:16].repeat(len(x) // 16, 1),
    "runs": lambda x: x[: len(x) // 512].repeat_interleave(512, 0),
    "ever better": lambda x: x[(x - 4).float().square().sum(1).argsort(descending=True)],
    "best last": lambda x: torch.cat([x[:-100], torch.full_like(x[:100], 4)]),
}


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
@pytest.mark.parametrize("k", [10, 300])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_hard_corpora(whole, assert_exact, order, k, dtype):
    queries, corpus = whole(20, 32, dtype, "cuda"), order(whole(65536, 32, dtype, "cuda"))
    queries[0] = 4
    assert_exact(knn(queries, corpus, k, metric="l2"), queries, corpus, k, "l2")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_a_graph_on_a_side_stream_follows_its_inputs(whole, assert_exact, dtype):
    queries, corpus = whole(9, 32, dtype, "cuda"), whole(40_000, 32, dtype, "cuda")
    knn(queries, corpus, 10, metric="l2")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):  # which forbids any waiting
        answer = knn(queries, corpus, 10, metric="l2")
    for contents in (corpus.flip(0), corpus[:1].clone(), corpus.clone()):
        corpus.copy_(contents)
        graph.replay()
        assert_exact(answer, queries, corpus, 10, "l2")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize(("q", "n", "k"), [(1, 10**6, 10), (8192, 65536, 16), (20_000, 10**5, 1)])
def test_extra_memory_is_within_the_allowance(q, n, k, dtype):
    queries, corpus = (torch.randn(rows, 64, dtype=dtype, device="cuda") for rows in (q, n))
    knn(queries, corpus, k, metric="l2")  # cuBLAS takes its workspace once
    torch.cuda.reset_peak_memory_stats()
    _answer = knn(queries, corpus, k, metric="l2")
    extra = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    assert extra <= plan.allowance(q, k, corpus.nbytes) + (2 << 20)  # the allocator rounds up


def test_a_new_size_compiles_no_product(whole):
    from course_lib.topk import cute_cache

    def products():
        return {key for key in cute_cache._loaded if "neighbours" in key[0].__module__}

    knn(whole(5, 64, device="cuda"), whole(500, 64, device="cuda"), 3, metric="l2")
    before = products()
    knn(whole(61, 776, device="cuda"), whole(90_001, 776, device="cuda"), 700, metric="l2")
    assert products() == before
