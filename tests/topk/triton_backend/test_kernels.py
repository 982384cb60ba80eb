"""The kernels with each access checked, on tiles so small that short rows take every path."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("triton")

import triton
import triton.language as tl

from course_lib.examples import networks, selection
from course_lib.teaching import hard_inputs
from course_lib.teaching.judge import fault
from course_lib.teaching.triton_checks import simulated_gpu, trace
from course_lib.topk import triton_backend
from course_lib.topk.arguments import DTYPES
from course_lib.topk.triton_backend import (
    counting,
    long_sort,
    merge,
    network,
    pipeline,
    radix,
    radix_blocks,
    radix_stream,
    rows,
)

quick = settings(max_examples=15, deadline=None, derandomize=True, database=None)


@st.composite
def tiles(draw, bits=64):
    n = 2 ** draw(st.integers(1, 5))
    numbers = st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) | st.integers(-2, 2)
    values = draw(st.lists(numbers, min_size=n, max_size=n))
    return torch.tensor([values], dtype=getattr(torch, f"int{bits}"))


@quick
@given(tiles(), st.integers(0, 5))
def test_bitonic_topk_is_the_front_of_a_sort(x, levels):
    k = min(2**levels, x.shape[1])
    with trace():
        best = networks.try_bitonic_topk(x, k)
    assert torch.equal(best, x.sort(descending=True).values[:, :k])


@quick
@given(st.sampled_from([8, 16, 32, 64]).flatmap(tiles), st.integers(1, 32))
def test_a_threshold_separates_the_winners_from_the_rest(x, k):
    keys, k = x[0], min(k, x.shape[1])
    with trace():
        threshold = selection.try_find_threshold(keys, k)
    assert (keys > threshold).sum() <= k <= (keys >= threshold).sum()


def test_the_digits_of_keys_order_as_the_keys_do():
    keys = hard_inputs.make("random_bits", 1, 64, torch.int32)[0].sort().values
    with trace():
        digits = [selection.try_digit_of(keys, place).tolist() for place in range(4)]
    spelled = list(zip(*digits, strict=True))
    assert spelled == sorted(set(spelled))


@triton.jit
def count_kernel(digits, histogram, n, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(histogram + tl.arange(0, 256), counting.count_by_atomics(tl.load(digits + i), i < n))


@pytest.mark.parametrize("capability", [80, 90])
def test_the_histogram_that_older_tritons_get_in_ptx_counts_each_digit_once(capability):
    digits = torch.randint(256, (512,), generator=torch.Generator().manual_seed(0)).int()
    histogram = torch.zeros(256, dtype=torch.int32)
    with simulated_gpu(capability):
        count_kernel[(1,)](digits, histogram, 500, 512)
    assert histogram.tolist() == digits[:500].bincount(minlength=256).tolist()


@pytest.fixture
def tiny_tiles(monkeypatch):
    for module, name, value in [
        (network, "ONE_WARP", 16),
        (network, "MOST_WARPS", 4),
        (network, "FEW_ROWS", 0),
        (merge, "TILE", 8),
        (merge, "RUN_WARPS", 1),
        (merge, "FEW_ELEMENTS", 0),
        (long_sort, "MERGED_UP_TO", dict.fromkeys((1, 2, 4, 8), 50)),
        (radix, "LONGEST_ROW", 64),
        (radix_blocks, "TILE", 64),
        (radix_blocks, "MOST_PARTS", 2),
        (pipeline, "SHORT_ROW", 8),
        (pipeline, "SMALL_INPUT", 0),
        (pipeline, "SHORTEST_GROUPED", (64, 64)),
    ]:
        monkeypatch.setattr(module, name, value)


def check(x, k, dim, largest, sorted):
    """Run with bounds, races and unwritten memory checked. Returns the trace."""
    with trace(x) as traced:
        answer = triton_backend.topk(x, k, dim, largest, sorted)
    assert fault(x, answer, k, dim, largest, sorted) is None
    assert traced.bytes_copied == 0
    return traced


PATHS = {
    "network": (7, 3, True),
    "select > network": (61, 5, True),
    "maxima x2 > select x3 > network": (2203, 2, True),
    "histogram x4 > compact x2 > runs > merge x2": (199, 17, True),
    "pack > histogram x4 > compact x2": (150, 90, False),
    "pack > histogram x4 > compact x2 > keys > sort > gather": (150, 70, True),
    "report": (61, 45, False),
    "copy": (61, 61, False),
    "runs > merge x3": (43, 39, True),
}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("capability", "index_bits"), [(90, 32), (80, 32), (90, 64)])
def test_each_path_is_exact_and_stays_inside_its_tensors(
    tiny_tiles, monkeypatch, path, capability, index_bits
):
    n, k, sorted = PATHS[path]
    if index_bits == 64:
        monkeypatch.setattr(rows, "LONGEST_32_BIT_ROW", 0)
    kinds = ["few_values", "lowest"] if index_bits == 32 else ["few_nans"]
    x = hard_inputs.lay_out("every_other", torch.cat([hard_inputs.make(c, 1, n) for c in kinds]))
    assert triton_backend.plan(x, k, 1, True, sorted)[0] == path
    with simulated_gpu(capability):
        check(x, k, 1, True, sorted)


@pytest.mark.parametrize("few, n, merges", [(50, 43, "merge x2"), (1000, 43, "merge")])
def test_few_elements_are_merged_many_runs_at_a_time(tiny_tiles, monkeypatch, few, n, merges):
    monkeypatch.setattr(merge, "FEW_ELEMENTS", few)
    x = hard_inputs.make("few_values", 1, n, torch.int16)
    assert triton_backend.plan(x, n - 1, 1, True, True)[0] == f"runs > {merges}"
    check(x, n - 1, 1, True, True)


WIDE_KEYS = {  # and how many of the eight passes they need
    "parted early": (lambda x: x, 3),
    "all tied": (lambda x: x * 0 + 7, 3),
    "small": (lambda x: x % 1000 - 2000, 5),
    "whole doubles": (lambda x: (x % 7 + 1024).double(), 4),
    "parted by every byte": (lambda x: 1 << x % 63, 8),
}


@pytest.mark.parametrize("kind", WIDE_KEYS)
def test_wide_keys_are_counted_only_where_a_byte_can_change_the_answer(tiny_tiles, kind):
    change, passes = WIDE_KEYS[kind]
    x = change(hard_inputs.make("random_bits", 1, 150, torch.int64))
    k = 147 if passes == 8 else 90
    assert check(x, k, 1, True, False).passes == pytest.approx(passes + 2)


@pytest.mark.parametrize("columns", [2, 5, 17])
def test_columns_too_long_to_copy_are_narrowed_by_small_groups(tiny_tiles, columns):
    x = hard_inputs.make("few_values", 203, columns)
    kernels, reason = triton_backend.plan(x, 9, 0, True, False)
    assert kernels.startswith("maxima") and "groups of 4" in reason
    check(x, 9, 0, True, False)


def test_padding_is_no_winner_when_the_threshold_stops_at_the_lowest_key(tiny_tiles):
    """The chosen groups hold exactly k elements, so all match the lowest key's first bytes."""
    x = torch.full((1, 129), torch.iinfo(torch.int64).min)
    x[0, -1] += 1
    whole = rows.rows_of(x, 1, largest=True)
    last_group = whole.scratch(1, torch.int32)
    whole.schedule.call(lambda chosen: chosen.fill_(2), last_group)
    winners = pipeline.select(whole.only(last_group, group=64), 1, radix_blocks)
    with trace(x):
        assert whole.schedule.run(x)[winners].tolist() == [[128]]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("largest", [True, False])
def test_a_merge_restores_each_value_from_its_key(tiny_tiles, dtype, largest):
    kinds = ["random_bits", "signed_zeros", "nan_heavy", "lowest"]
    x = torch.cat([hard_inputs.make(kind, 1, 4, dtype) for kind in kinds], dim=1)
    check(x, 16, 1, largest, True)


def test_rows_may_be_spread_over_dimensions_that_do_not_merge():
    x = hard_inputs.make("few_values", 1, 4 * 5 * 9 * 4).view(4, 5, 9, 4)[1:, ::2, :, :3]
    check(x, 4, 2, False, True)
    check(x.transpose(0, 2).repeat(30, 1, 1, 1)[:, :1], 40, 0, True, False)
    check(x[:1].expand(2, -1, -1, -1), 2, 3, True, True)


def test_group_maxima_read_a_long_row_little_more_than_once():
    assert 1 < check(hard_inputs.make("constant", 1, 20_000), 10, 1, True, True).passes < 1.05


@pytest.mark.parametrize(
    "dtype, n", [(torch.uint8, 2001), (torch.float32, 700), (torch.int64, 300)]
)
def test_a_long_network_sorts_in_a_loop(dtype, n):
    x = hard_inputs.make("mixed", 2, n, dtype)
    assert triton_backend.plan(x, n - 1, 1, True, True)[0] == "network"
    check(x, n - 1, 1, True, True)


@pytest.mark.parametrize("dtype, n", [(torch.int16, 4001), (torch.float64, 1100)])
def test_a_network_of_several_warps_sorts(monkeypatch, dtype, n):
    monkeypatch.setattr(network, "FEW_ROWS", 0)
    x = hard_inputs.make("mixed", 1, n, dtype)
    assert triton_backend.plan(x, n - 1, 1, True, True)[0] == "network"
    check(x, n - 1, 1, True, True)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bfloat16, torch.int32, torch.float64])
@pytest.mark.parametrize("largest", [True, False])
def test_a_streamed_row_is_exact_across_its_tiles(monkeypatch, dtype, largest):
    monkeypatch.setattr(radix_stream, "SHORTEST_ROW", 0)
    monkeypatch.setattr(radix_stream, "warps_for", lambda rows: 1)
    kinds = ["random_bits", "few_values", "lowest", "nan_heavy"]
    x = torch.cat([hard_inputs.make(kind, 1, 601, dtype, largest=largest) for kind in kinds])
    for k in (37, 600):
        assert triton_backend.plan(x, k, 1, largest, False)[0] == "stream"
        check(x, k, 1, largest, False)


COLUMN_PATHS = {
    "select > copy": (61, 45, False),
    "pack > histogram x2 > compact x2 > copy": (70, 45, False),
    "keys > sort > gather": (70, 69, True),
}


@pytest.mark.parametrize("path", COLUMN_PATHS)
@pytest.mark.parametrize("shape", [(3,), (2, 9)])
def test_many_winners_are_stored_a_band_of_columns_at_a_time(tiny_tiles, monkeypatch, path, shape):
    monkeypatch.setattr(pipeline, "MANY_WINNERS", 0)
    n, k, sorted = COLUMN_PATHS[path]
    x = hard_inputs.make("mixed", torch.Size(shape).numel(), n, torch.float16)
    x, dim = x.view(*shape, n).transpose(-1, -2).contiguous(), len(shape) - 1
    assert triton_backend.plan(x, k, dim, True, sorted)[0] == path
    check(x, k, dim, True, sorted)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("largest", [True, False])
def test_padding_loses_even_to_the_worst_value(tiny_tiles, dtype, largest):
    worst = "lowest" if largest or not dtype.is_floating_point else "all_nan"
    x = hard_inputs.make(worst, 1, 131, dtype, largest=largest or dtype.is_floating_point)
    x[0, -1] = 1
    for n, k in [(7, 7), (61, 60), (131, 130), (131, 2)]:
        check(x[:, -n:], k, 1, largest, False)
