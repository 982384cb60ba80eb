"""The rules must give every shape a launch that fits the card and has room for the answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.teaching.simulator import backend_module
from course_lib.topk import formats

rules, variants, odds, team = map(backend_module, ("rules", "variants", "odds", "team"))
FP32, BF16 = formats.Order(formats.FP32, True), formats.Order(formats.BF16, True)
SHARED_BYTES = {  # the most that a block may ask for
    rules.H100: 227 * 1024,
    rules.Card("sm_80", 108, False, 164 * 1024): 163 * 1024,
    rules.Card("sm_89", 24, False, 100 * 1024): 99 * 1024,
    rules.Card("sm_120a", 170, True, 100 * 1024): 99 * 1024,
}


def sizes(most):
    return st.floats(0, 1).map(lambda share: max(1, min(most, round(most**share))))


@settings(max_examples=1500)
@given(
    sizes(rules.MOST_ROWS),
    sizes(rules.LONGEST_ROW),
    sizes(rules.MOST_K),
    st.sampled_from([FP32, BF16]),
    st.sampled_from(list(SHARED_BYTES)),
    st.booleans(),
)
def test_every_launch_fits_the_card_and_covers_its_row(rows, n, k, order, card, ordered):
    k = min(k, n)
    steps = rules.steps_for(rows, n, k, order, ordered, False, card)
    for number, (variant, numbers, _, _) in enumerate(steps):
        assert variant.dependent == card.clusters
        if isinstance(variant, variants.Select):
            length, _, size, _, tiles, rank, capacity = numbers
            wanted = k * variants.GROUP_VECTORS if number == 2 else length // order.per_vector
            assert tiles * variant.team_threads * variant.vectors >= wanted
            assert size <= capacity < 2**15 and capacity % 2 == 0  # a cluster sends 16-bit counts
            assert 0 <= rank <= size <= k <= length
            assert variant.sliced == (size < k) and (size == k or k > card.most_k)
            assert variant.alignment // order.size + order.per_vector <= variant.team_threads
            assert variant.teams * team.shared_bytes(variant, capacity) <= SHARED_BYTES[card]
            assert variant.blocks == 1 or card.clusters
        elif isinstance(variant, variants.Lanes):
            threads = numbers[-1]
            assert n // order.per_vector <= variant.lanes * variant.vectors
            assert n - 1 <= variant.mask
            assert k <= variant.lanes <= 32 and threads in (64, 128, 256, 512)
            assert variant.lanes == 32 or not variant.popping
            assert threads * variant.room * formats.VECTOR_BYTES <= SHARED_BYTES[card]


@pytest.mark.parametrize("order", [FP32, BF16], ids=["32 bits", "16 bits"])
def test_all_shapes_share_a_few_variants(order):
    spread = [round(1.6**i) for i in range(45)]
    found = {
        step.variant
        for rows in spread[:28:2]
        for n in spread
        for k in (1, 3, 5, 16, 17, 100, 256, 300, 1000, 2048, 4096, 20_000)
        for aligned in (False, True)
        if k <= n
        for step in rules.steps_for(rows, n, k, order, aligned, aligned, rules.H100)
    }
    assert len(found) <= 120  # docs/topk.md states this


@pytest.mark.parametrize(
    ("rows", "n", "k", "ordered", "kept"),
    [
        (1, 40, 8, False, True),
        (1, 5000, 4096, False, True),
        (512, 16384, 4097, True, True),
        (512, 16384, 16384, True, True),
        (512, 16384, 16384, False, False),
        (8, 10**6, 8000, False, True),
        (8, 10**6, 16000, True, True),
        (8, 10**6, 100_000, True, False),
        (1, 2**24, 12000, True, False),
    ],
)
def test_only_a_very_large_k_is_left_to_radix_select(rows, n, k, ordered, kept):
    assert (rules.reason_for_radix_select(rows, n, k, FP32, ordered, rules.H100) is None) == kept


@pytest.mark.parametrize(("rank", "shares"), [(40, 1), (300, 1), (25, 8)])
def test_the_odds_match_random_rows(rank, shares):
    torch = pytest.importorskip("torch")
    groups = 512
    x = torch.rand(100, shares, groups, 32, generator=torch.Generator().manual_seed(0))
    bound = x[:, 0].amax(-1).topk(rank).values[:, -1]
    counts = (x.flatten(1) >= bound[:, None]).sum(1).double()
    usual, high = (odds.survivors(rank, groups, shares, sigmas) for sigmas in (0, 1))
    assert counts.median() == pytest.approx(usual, rel=0.05)
    assert counts.std() == pytest.approx(high - usual, rel=0.3)
