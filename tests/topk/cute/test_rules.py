"""The rules must give every shape a launch that covers its row and has room for the answer."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.topk import formats
from course_lib.topk.cute_backend import estimate, rules, tuning, variants

FP32, BF16 = formats.Order(formats.FP32, True), formats.Order(formats.BF16, True)
CARDS = [
    rules.H100,
    rules.Card("sm_80", 108, False, 164 * 1024),
    rules.Card("sm_89", 24, False, 100 * 1024),
    rules.Card("sm_120a", 170, True, 100 * 1024),
]


def sizes(most):
    return st.floats(0, 1).map(lambda share: max(1, min(most, round(most**share))))


@settings(max_examples=1500)
@given(
    sizes(rules.MOST_ROWS),
    sizes(rules.LONGEST_ROW),
    sizes(rules.MOST_K),
    st.sampled_from([FP32, BF16]),
    st.sampled_from(CARDS),
    st.booleans(),
)
def test_every_launch_covers_its_row_and_has_room_for_its_answer(rows, n, k, order, card, ordered):
    k = min(k, n)
    steps = rules.steps_for(rows, n, k, order, ordered, False, card)
    for number, (variant, numbers, _, _) in enumerate(steps):
        assert variant.dependent == card.clusters
        if isinstance(variant, variants.Select):
            group, size = tuning.GROUP_VECTORS, numbers.slice_size
            maxima = -(-n // (group * order.per_vector))
            vectors = [n // order.per_vector, maxima // order.per_vector, k * group][number]
            assert numbers.tiles * variant.team_threads * variant.vectors >= vectors
            assert size <= numbers.capacity < 2**15  # a cluster sends 16-bit counts
            assert 0 <= numbers.rank <= size <= k
            assert variant.sliced == (size < k) and (size == k or k > card.most_k)
            assert variant.alignment // order.size + order.per_vector <= variant.team_threads
            assert variant.blocks == 1 or card.clusters
        elif isinstance(variant, variants.Lanes):
            assert n // order.per_vector <= variant.lanes * variant.vectors
            assert k <= variant.lanes <= 32 and numbers.threads in (64, 128, 256, 512)
            assert variant.lanes == 32 or not variant.popping


def test_the_rules_import_without_the_dsl():
    code = "import sys, course_lib.topk.cute_backend.rules; assert 'cutlass' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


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
def test_the_estimate_matches_random_rows(rank, shares):
    torch = pytest.importorskip("torch")
    groups = 512
    x = torch.rand(100, shares, groups, 32, generator=torch.Generator().manual_seed(0))
    bound = x[:, 0].amax(-1).topk(rank).values[:, -1]
    counts = (x.flatten(1) >= bound[:, None]).sum(1).double()
    usual, high = (
        estimate.survivors(rank, estimate.Sample(groups, shares), sigmas) for sigmas in (0, 1)
    )
    assert counts.median() == pytest.approx(usual, rel=0.05)
    assert counts.std() == pytest.approx(high - usual, rel=0.3)


@settings(max_examples=300)
@given(sizes(4096), st.sampled_from([128, 1024, 4096]), sizes(512), st.sampled_from([4, 8, 16]))
def test_the_boldest_rank_inverts_the_estimate(k, groups, shares, size):
    sample, wanted = estimate.Sample(groups, shares, size), k + tuning.SPARE_SURVIVORS
    if 2 * wanted < groups * shares:
        rank = int(estimate.boldest_rank(wanted, sample))
        least = [
            estimate.survivors(max(1, rank + step), sample, -tuning.SIGMAS) for step in (-3, 2)
        ]
        assert least[0] < wanted < least[1]
