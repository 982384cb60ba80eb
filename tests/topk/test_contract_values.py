"""Every kind of row, in every dtype, at shapes that reach every kernel."""

import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.teaching.hard_inputs import KINDS, make
from course_lib.topk.arguments import DTYPES
from course_lib.topk.keys import bits_of

FLAGS = list(itertools.product([True, False], repeat=2))  # largest, sorted
HALF_OR_SINGLE = (torch.float32, torch.bfloat16, torch.float16)

# (rows, N, k)
SHORT_ROWS = [
    (1, 1, 1), (5, 2, 2), (67, 7, 3), (300, 32, 32), (129, 33, 1), (1000, 64, 8), (257, 100, 17),
    (64, 128, 4), (64, 256, 8), (31, 255, 255), (99, 257, 32), (513, 384, 6), (40, 512, 64),
]  # fmt: skip
MIDDLE_ROWS = [
    (300, 1000, 1), (64, 1024, 32), (9, 1024, 1024), (33, 2047, 1000), (200, 4096, 64),
    (4, 4099, 5), (7, 4099, 4098), (150, 8192, 256), (30, 8192, 512), (3, 8191, 2048),
    (33, 16385, 2048), (2, 16384, 129), (140, 32768, 2048), (3, 20000, 2049), (2, 40000, 40000),
    (3, 70001, 4096), (40, 4099, 4096), (2, 9000, 4097), (140, 12500, 6000),
    (70, 13001, 13000), (300, 9000, 8999),
]  # fmt: skip
LONG_ROWS = [
    (4, 50257, 50), (4, 65536, 2048), (1, 128256, 50), (32, 151936, 1), (8, 262144, 1024),
    (270, 50257, 40), (150, 70001, 2048), (3, 1000003, 10), (2, 300000, 20000), (1, 2100000, 2048),
    (2, 700001, 400000), (20, 30001, 29000), (140, 100003, 15000), (40, 200000, 12000),
]  # fmt: skip
HUGE = [
    (131072, 128, 4), (70000, 257, 9), (70000, 1024, 32), (256, 128256, 50), (300, 131072, 2048),
    (64, 262144, 1024), (1, 1 << 24, 100), (9, 4194304, 1000), (1, 100_000_000, 1000),
]  # fmt: skip
HUGE_KINDS = ["normal", "ascending", "constant", "clustered", "masked", "stride_4096", "few_nans"]


def check_kinds(target, dtype, shapes, kinds, turn=0):
    """Each kind at each shape, with the flags taking turns."""
    for (s, (rows, n, k)), (i, kind) in itertools.product(enumerate(shapes), enumerate(kinds)):
        largest, sorted = FLAGS[(s + i + turn) % 4]
        x = make(kind, rows, n, dtype, k=k, largest=largest, device=target.device, seed=s)
        target.check(x, k, -1, largest, sorted, note=kind)


def test_every_kind_of_row_in_one_batch(target, any_dtype):
    shapes = [(len(KINDS), 13, 5)]
    if target.backend != "triton":
        shapes += [(len(KINDS), n, k) for n, k in [(100, 100), (301, 1), (700, 90), (4099, 16)]]
        shapes += [(len(KINDS), 801, 2)]
    for turn in range(4):
        check_kinds(target, any_dtype, shapes, ["mixed"], turn)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(len(KINDS), 300, 20), (8, 1100, 9), (2, 17000, 1100)], ids=str)
def test_each_way_of_selecting(target, shape):
    check_kinds(target, torch.float32, [shape], ["mixed"], turn=0)
    check_kinds(target, torch.bfloat16, [shape], ["mixed"], turn=3)


SIZES = {
    f"{name}{part}": shapes[part::3]
    for name, shapes in [("short", SHORT_ROWS), ("middle", MIDDLE_ROWS), ("long", LONG_ROWS)]
    for part in range(3)
}


@pytest.mark.gpu
@pytest.mark.parametrize("size", SIZES)
def test_every_kind_at_every_size(target, any_dtype, size):
    """In full where the dtype has code of its own. Elsewhere one shape, to spare the compiler."""
    shapes, turn = SIZES[size], list(SIZES).index(size)
    if target.backend == "cute" or (target.backend == "triton" and any_dtype in HALF_OR_SINGLE[:2]):
        check_kinds(target, any_dtype, shapes, KINDS, turn)
    else:
        shape = shapes[DTYPES.index(any_dtype) % len(shapes)]
        for kind in ("mixed", "random_bits", "lowest", "normal"):
            check_kinds(target, any_dtype, [shape], [kind], turn)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_huge_inputs(target, dtype):
    kinds = HUGE_KINDS[:1] if target.backend == "reference" else HUGE_KINDS
    check_kinds(target, dtype, HUGE, kinds)
    torch.cuda.empty_cache()


def test_any_values_at_all(target, any_dtype):
    """Rows drawn from a few arbitrary bit patterns, so that ties are everywhere."""
    patterns = st.binary(min_size=any_dtype.itemsize, max_size=any_dtype.itemsize)
    longest = 40 if target.simulated else 6000

    @settings(max_examples=4 if target.backend == "triton" else 20, deadline=None, derandomize=True)
    @given(st.lists(patterns, min_size=2, max_size=9), st.integers(1, longest), st.data())
    def law(palette, n, data):
        k = data.draw(st.integers(1, min(n, 9)) | st.integers(0, n))
        random = torch.Generator().manual_seed(data.draw(st.integers(0, 1000)))
        colours = bits_of(torch.frombuffer(bytearray(b"".join(palette)), dtype=any_dtype))
        x = colours[torch.randint(len(palette), (3, n), generator=random)].view(any_dtype)
        target.check(x.to(target.device), k, -1, *data.draw(st.sampled_from(FLAGS)))

    law()


# The cases below state their answers outright, so they do not rest on the judge or on a sort.


def lengths(target):
    if target.backend == "triton":  # slow to compile
        return [40] if target.simulated else [40, 40_000]
    return [40, 250, 3000, 40_000, 300_000]


def test_masked_row_is_filled_up_with_its_lowest_indices(target):
    for n in lengths(target):
        x = torch.full((n,), -torch.inf, device=target.device)
        x[[n - 1, 5, n // 2]] = torch.tensor([3.0, 2.0, 1.0], device=target.device)
        assert target.topk(x, 16).indices.tolist() == [n - 1, 5, n // 2, *range(5), *range(6, 14)]


@pytest.mark.parametrize("dtype", HALF_OR_SINGLE, ids=str)
def test_negative_nan_is_greatest_and_keeps_its_bits(target, dtype):
    for n in lengths(target):
        x = torch.full((n,), torch.inf, dtype=dtype, device=target.device)
        bits_of(x)[[1, n - 2]] = -3  # a NaN with its sign bit set, and a payload
        values, indices = target.topk(x, 3)
        assert indices.tolist() == [1, n - 2, 0]
        assert bits_of(values)[:2].tolist() == [-3, -3]
        assert target.topk(x, 3, largest=False).indices.tolist() == [0, 2, 3]
    assert target.topk(x[:3], 3, largest=False).indices.tolist() == [0, 2, 1]


def test_zeros_tie_and_keep_their_signs(target):
    for n, largest in itertools.product(lengths(target), [True, False]):
        x = torch.tensor([-0.0, 0.0], device=target.device).repeat(n // 2)
        values, indices = target.topk(x, 3, largest=largest)
        assert indices.tolist() == [0, 1, 2]
        assert values.signbit().tolist() == [True, False, True]


def test_padding_never_wins(target, any_dtype):
    for n, largest in itertools.product(lengths(target), [True, False]):
        x = make("lowest", 2, n + 1, any_dtype, largest=largest, device=target.device)
        if any_dtype.is_floating_point and not largest:
            x.fill_(torch.nan)
        assert target.topk(x, 7, largest=largest).indices.tolist() == [list(range(7))] * 2


def test_wide_types_keep_their_last_bit(target):
    for dtype, one in [(torch.int64, 1 << 62), (torch.float64, 1.0)]:
        x = torch.full((lengths(target)[-1],), one, dtype=dtype, device=target.device)
        bits_of(x)[[30, 20]] += 1
        assert target.topk(x, 3).indices.tolist() == [20, 30, 0]


def test_the_input_is_left_alone_and_shared(target):
    for n in lengths(target):
        original = make("mixed", 4, n, device=target.device)
        before, lazy = original.clone(), torch._lazy_clone(original)
        for view in (lazy, lazy[1:, 1:], lazy[:, :8].T):
            target.check(view, 3)
        assert torch._C._is_cow_tensor(lazy) and torch._C._is_cow_tensor(original)
        assert torch.equal(bits_of(lazy), bits_of(before))
