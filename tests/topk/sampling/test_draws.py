"""What `sample` draws, against probabilities worked out in plain Python."""

import functools
import itertools
import math

import pytest
import torch

from course_lib.examples import gpt2
from course_lib.teaching.hard_inputs import make
from course_lib.topk.cute_backend.sizing import Card

INF, NAN = math.inf, math.nan


def distribution(row, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0, max_top_k=None):
    """The tokens that are kept, best first, and their probabilities."""
    order = sorted((i for i, x in enumerate(row) if x > -INF), key=lambda i: -row[i])
    if temperature == 0 or not order or row[order[0]] == INF:
        return dict.fromkeys(order[:1], 1.0)
    shares = {i: math.exp((row[i] - row[order[0]]) / temperature) for i in order[: top_k or None]}
    total, before = sum(shares.values()), itertools.accumulate(shares.values(), initial=0)
    nucleus = [
        i for i, mass in zip(shares, before, strict=False) if mass < top_p * total or not mass
    ]
    kept = {i: shares[i] for i in nucleus if shares[i] >= min_p}
    total = sum(kept.values())
    return {i: share / total for i, share in kept.items()}


def check(sampler, logits, uniforms, **options):
    """Each token's stretch of the CDF holds its uniform, to within fp32's rounding."""
    tokens, logprobs = sampler(logits, uniforms, **options)
    for r, (token, uniform) in enumerate(zip(tokens.tolist(), uniforms.tolist(), strict=True)):
        own = {name: x[r].item() if torch.is_tensor(x) else x for name, x in options.items()}
        exact = distribution(logits[r].tolist(), **own)
        if not exact:
            assert (token, logprobs[r]) == (-1, -INF)
            continue
        assert token in exact, (r, own)
        before = sum(itertools.islice(exact.values(), list(exact).index(token)))
        assert before - 2e-6 <= uniform <= before + exact[token] + 2e-6, (r, own)
        assert logprobs[r].item() == pytest.approx(math.log(exact[token]), abs=2e-4), (r, own)
    return tokens


def uniforms_for(rows):
    return torch.rand(rows, generator=torch.Generator().manual_seed(rows))


OPTIONS = [
    {},
    {"temperature": 0.7, "top_p": 0.9},
    {"top_k": 20, "top_p": 0.8},
    {"top_k": 50, "min_p": 0.1, "temperature": 2.0},
    {"min_p": 0.02, "top_p": 0.97},
    {"temperature": 0},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_evenly_spaced_uniforms_give_the_exact_distribution(sampler, options):
    row, draws = 2 * make("normal", 1, 61), 48
    tokens = check(sampler, row.expand(draws, -1), (torch.arange(draws) + 0.5) / draws, **options)
    counts, exact = tokens.bincount(minlength=61), distribution(row[0].tolist(), **options)
    assert all(abs(counts[i] - draws * exact.get(i, 0)) < 1 for i in range(61))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("options", OPTIONS[:3], ids=str)
def test_long_rows_peaked_flat_and_tied(sampler, options, dtype):
    n = 20_001 if dtype == torch.float32 else 4501  # for a cluster, and for one block
    rows = [3 * make("normal", 2, n), make("normal", 1, n) / 9, make("few_values", 1, n)]
    logits = torch.cat([*rows, gpt2.logits()[:2, :n]]).to(dtype)
    check(sampler, logits, uniforms_for(6), **options)


@pytest.mark.parametrize("top_k", [0, 40, 3000])
def test_a_cluster_takes_masked_rows_and_those_that_select_cannot_serve(sampler, top_k):
    logits = 3 * make("normal", 5, 20_001)
    logits[0, 7:], logits[1], logits[2, 9000], logits[3, [5, 19_000]] = -INF, -INF, NAN, INF
    logits[4, :-1:2] = logits[4].max() - 3  # thousands of ties, in which the nucleus ends
    check(sampler, logits, uniforms_for(5), top_k=top_k, top_p=0.8, min_p=1e-4)


def test_a_cluster_that_has_selected_in_vain_uses_its_memory_again(sampler):
    kinds = ["constant", "ascending", "nan_heavy", "few_values"]
    logits, ks = torch.cat([make(kind, 1, 20_001) for kind in kinds]), torch.tensor([0, 99, 5, 0])
    check(sampler, logits, uniforms_for(4), top_k=ks, max_top_k=50, top_p=0.9)


@pytest.mark.slow
def test_an_older_card_with_no_room_for_the_row(simulated_sampler):
    small = Card("sm_80", 1, clusters=False, shared_bytes=100 * 1024)
    logits = torch.cat([3 * make("normal", 3, 19_001), make("few_values", 1, 19_001)]).half()
    sampler = functools.partial(simulated_sampler, card=small)
    check(sampler, logits, uniforms_for(4), top_p=0.9)


@pytest.mark.parametrize("hint", [None, 8])
def test_each_row_has_its_own_options_and_may_outgrow_the_hint(sampler, hint):
    options = {
        "temperature": torch.tensor([1, 0, 0.5, 3, 1, 1, 0, 1.5]),
        "top_k": torch.tensor([5, 0, 0, 8, 9, 5000, 7, 300]),
        "top_p": torch.tensor([1, 1, 0.9, 0.7, 0.95, 0.6, 0.5, 0.99]),
        "min_p": torch.tensor([0, 0, 0, 0.3, 0, 0.01, 0, 0.05]),
    }
    logits, uniforms = make("normal", 8, 333), uniforms_for(8)
    tokens = check(sampler, logits, uniforms, **options, max_top_k=hint)
    for r in (2, 4):  # alone, with its options as numbers, a row takes another path
        own = {name: x[r].item() for name, x in options.items()}
        assert sampler(logits[r : r + 1], uniforms[r : r + 1], **own)[0] == tokens[r]


@pytest.mark.parametrize("options", [{}, {"top_k": 2}, {"top_p": 0.7}, {"temperature": 0}], ids=str)
def test_nan_infinities_and_zeros(sampler, options):
    logits = torch.tensor(
        [
            [NAN, 1, -NAN, 2, 0.5],
            [3, INF, NAN, INF, 9],
            [3, INF, 0, INF, 9],
            [-INF, NAN, -INF, NAN, NAN],
            [-INF] * 5,
            [-INF, -INF, -3e38, -INF, -INF],
            [-0.0, 0.0, -0.0, 0.0, -1],
            [3e38, -3e38, 3e38, 0, 0],
        ]
    )
    for uniform in (0.0, 0.55, 1 - 2**-24):
        check(sampler, logits, torch.full((8,), uniform), **options)


def test_ties_are_cut_by_index_and_a_round_top_p_means_what_it_says(sampler):
    logits, uniforms = torch.zeros(3, 5), torch.tensor([0, 0.5, 0.999])
    outgrown = {"top_k": torch.full((3,), 3), "max_top_k": 1}
    for options in ({"top_k": 3}, outgrown, {"top_p": 0.6}):
        assert sampler(logits, uniforms, **options)[0].tolist() == [0, 1, 2]


def test_a_tensor_entry_out_of_range_acts_as_the_nearest_in_range(sampler):
    logits, last = torch.tensor([0.0, 2.0, 1.0]).expand(4, 3), torch.full((4,), 0.999)
    for options, tokens in [
        ({"temperature": torch.tensor([-1, NAN, 1e-44, INF])}, [1, 1, 1, 0]),
        ({"top_k": torch.tensor([-1, 2**40 + 1, 4, 2])}, [0, 0, 0, 2]),
        ({"top_p": torch.tensor([-1, 0, 7, NAN])}, [1, 1, 0, 0]),
        ({"min_p": torch.tensor([-1, NAN, 1, 7])}, [0, 0, 1, 1]),
    ]:
        assert sampler(logits, last, **options)[0].tolist() == tokens, options
    assert sampler(logits, torch.tensor([-1, NAN, 1, 7]))[0].tolist() == [1, 1, 0, 0]
