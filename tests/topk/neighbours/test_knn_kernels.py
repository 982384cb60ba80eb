"""`knn`'s fast path on the PTX machine, host code and all: exact, with no race or stray access."""

import functools

import pytest
import torch

from course_lib.teaching.simulator import read_only, unwritten
from course_lib.teaching.simulator.session import Argument, session
from course_lib.topk.neighbours import choice, hopper
from course_lib.topk.neighbours.plan import plan_for, plan_for_range
from course_lib.topk.neighbours.variant import MOST_SLOTS, TEAM_SIZES, Variant

pytest.importorskip("cutlass")

from course_lib.teaching.simulator.dsl.capture import capturing
from course_lib.topk import cute_cache

pytestmark = pytest.mark.slow

SMS = 3  # so that small corpora are split, and each CTA still goes round its ring of stages


@functools.cache
def kernel(launch, variant):
    with capturing():
        return cute_cache.build(launch, variant, "sm_90a")


@pytest.fixture
def attempts(assert_exact):
    """Searches, checks the answer, and says which launches of the filter had work to do."""

    def search(queries, corpus, k, metric="l2", seed=1, few=False, **changes):
        (q, d), n, with_norms = queries.shape, len(corpus), metric != "dot"
        if few:
            plan = plan_for(q, n, d, k, with_norms, SMS)
        else:  # as if there were many scores
            plan = plan_for_range(-(-q // 64) * 64, n, k, d, with_norms, SMS)._replace(**changes)
        variant = Variant(choice.NAMES[corpus.dtype], metric, plan.warpgroups, True)
        sample, filter, *others = hopper.launchers(variant, kernel)
        scratch, wrote = [], []
        assert choice.objection_to_corpus(corpus, k) is None
        with session(trace=False, seed=seed) as opened:

            def new(shape, strides, dtype):
                opened.add("scratch", unwritten(made := torch.full(shape, 77, dtype=dtype)))
                scratch.append(made)
                return made

            def watched(*arguments):
                before = (workspace := scratch[2]).clone()
                filter(*arguments)
                wrote.append(not torch.equal(before, workspace))

            opened.complete = True
            opened.add("queries", read_only(queries)), opened.add("corpus", read_only(corpus))
            kernels = hopper.Kernels(sample, watched, *others, new, int)
            answer = hopper.search(queries, corpus, k, plan, kernels)
        assert_exact(answer, queries, corpus, k, metric)
        return wrote

    return search


FIRST_ONLY, REVIEWED, ALONE = [1, 0, 0], [1, 1, 0], [1, 1, 1]


@pytest.mark.parametrize(
    ("n", "d", "k"), [(2500, 8, 1), (3001, 72, 10), (1000, 584, 5), (300, 8, 200)]
)
def test_a_few_queries(attempts, whole, n, d, k):
    assert attempts(whole(3, d), whole(n, d), k) == FIRST_ONLY


def test_one_row_of_each_few_is_sampled(attempts, whole):
    assert attempts(whole(17, 16), whole(12_000, 16), 40, spacing=3, rank=30) == FIRST_ONLY


@pytest.mark.parametrize("d", [72, 328], ids=["queries stay", "queries stream"])
def test_four_warpgroups_and_a_tile_that_goes_ahead(attempts, whole, d):
    changes = {"sample_splits": 1, "lead_splits": 2, "splits": 1}
    assert attempts(whole(450, d), whole(700, d), 4, **changes) == [1, *FIRST_ONLY]


def test_a_short_last_turn_has_only_the_tile_that_goes_ahead(attempts, whole):
    assert attempts(whole(3, 8), whole(700, 8), 4, lead_splits=2) == [1, 0, 0, 0]


@pytest.mark.parametrize(("metric", "dtype"), [("dot", torch.bfloat16), ("cosine", torch.float16)])
def test_the_other_metrics_with_nan_infinity_and_zeros(attempts, whole, metric, dtype):
    queries, corpus = whole(4, 16, dtype), whole(900, 16, dtype)
    queries[1], queries[2, 3], queries[3, 0] = 0, torch.nan, torch.inf
    corpus[7], corpus[800, 1], corpus[50, 2] = 0, torch.nan, torch.inf
    attempts(queries, corpus, 6, metric)


def test_nan_distances_come_after_real_ones(attempts, whole):
    corpus = whole(600, 8)
    corpus[3:, 0] = torch.nan
    attempts(whole(2, 8), corpus.flip(0), 5)


@pytest.mark.parametrize("first", [0, 700, 1500])
def test_a_flood_of_ties_needs_no_second_attempt(attempts, whole, first):
    queries, corpus = whole(1, 8), whole(3000, 8)
    corpus[first:] = queries
    assert attempts(queries, corpus, 10, spacing=1) == FIRST_ONLY


@pytest.mark.parametrize("threads", TEAM_SIZES)
def test_too_timid_a_bound_is_reviewed(attempts, whole, threads):
    queries, corpus = whole(3, 8, most=9), whole(1200, 8, most=9)
    corpus[::9] = 30 + whole(134, 8, most=9)  # the rows that a sample of one tile sees: far away
    timid = {"capacity": 160, "spacing": 9, "sample_splits": 1, "rank": 1}
    assert attempts(queries, corpus, 5, threads=threads, **timid) == REVIEWED


def test_winners_that_tie_in_pairs_are_put_in_order(attempts, whole):
    attempts(whole(3, 64, most=30), whole(1500, 64, most=30).repeat(2, 1), 11)
    attempts(whole(3, 64, most=30), whole(1500, 64, most=30).repeat(2, 1)[:-700], 20, seed=2)


def test_too_bold_a_bound_is_made_good_alone(attempts, whole):
    assert attempts(whole(3, 64, most=9), whole(1500, 64, most=9), 10, rank=1) == ALONE


def test_a_corpus_that_gets_ever_better_defeats_the_review(attempts):
    corpus = torch.zeros(2000, 8)
    corpus[:, 0], corpus[:, 1] = torch.arange(2000) // 50 * 64, torch.arange(2000) % 50
    queries, blind = torch.ones(1, 8).bfloat16(), {"spacing": 15, "sample_splits": 1}
    corpus[:, 2] = -4096 * (torch.arange(2000) % 15 == 0)  # the rows that such a sample sees
    assert attempts(queries, corpus.bfloat16(), 4, "dot", rank=1, splits=1, **blind) == ALONE


@pytest.mark.parametrize("seed", range(3))
def test_ties_are_settled_whatever_the_order_of_the_ctas(attempts, whole, seed):
    attempts(whole(2, 8, most=1), whole(4200, 8, most=1), 45, seed=seed, capacity=1024)


@pytest.mark.parametrize("d", [64, 1152, 1160], ids=["11 stages", "3 stages", "queries stream"])
def test_the_ring_is_as_long_as_the_queries_allow(attempts, whole, d):
    assert attempts(whole(2, d), whole(1700 if d == 64 else 300, d), 2, splits=1) == FIRST_ONLY


@pytest.mark.parametrize(("q", "n", "k"), [(70, 131, 131), (1, 1, 1), (3, 700, 20)])
def test_few_scores_need_no_filter(attempts, whole, q, n, k):
    assert attempts(whole(q, 72), whole(n, 72), k, few=True) == []


def test_a_sample_too_large_for_shared_memory_is_folded():
    rows = torch.arange(MOST_SLOTS + 300)
    scores = -rows.float()
    scores[[5, MOST_SLOTS + 5, MOST_SLOTS + 299]] = torch.tensor([3.0, 4.0, 2.0])  # two in a group
    keys = scores.abs().view(torch.int32) * scores.sign().long() << 32 | ~rows & 0xFFFFFFFF
    workspace = torch.cat([torch.zeros(2).long(), keys])
    values, indices = torch.empty(3), torch.empty(3).long()
    finish = hopper.launchers(Variant("bfloat16", "dot", 1, True), kernel)[2]
    with session(trace=False) as opened:
        for tensor in (tensors := (workspace, values, indices)):
            opened.add("argument", Argument(tensor))
        finish(*(x.data_ptr() for x in tensors), 1, len(rows), 3, len(rows), 512, 1, 0)
    assert indices.tolist() == [MOST_SLOTS + 5, MOST_SLOTS + 299, 0]
    assert workspace[0] == keys[0]  # the bound


def test_a_corpus_that_repeats_in_step_with_the_strips_needs_only_a_review(attempts, whole):
    corpus = whole(20, 16, most=9)[torch.arange(128 * 21 + 5) % 20]  # a tile is one row 128 times
    assert attempts(whole(2, 16), corpus, 40) == REVIEWED
