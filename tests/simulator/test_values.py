"""Laws of the instructions' values. What the card itself answers is in `recorded/`."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from course_lib.teaching.simulator import values
from course_lib.teaching.simulator.faults import NotModelled
from course_lib.teaching.simulator.values.formats import FLOATS, ROUNDINGS, unsigned

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def compute(spelling, *operands):
    with np.errstate(all="ignore"):
        return values.operation(spelling).compute(*operands)


def assert_fused(dtype, rounding, a, b, c):
    """The result is the neighbour of the exact value that the rounding asks for."""
    size = np.dtype(dtype).itemsize
    operands = (np.array([x], dtype).view(f"u{size}") for x in (a, b, c))
    (result,) = compute(f"fma.{rounding}.f{8 * size}", *operands).view(dtype)
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    with np.errstate(all="ignore"):
        below, above = (Fraction(float(np.nextafter(result, dtype(s * np.inf)))) for s in (-1, 1))
    got = Fraction(float(result))
    if rounding == "rn":
        assert abs(exact - got) <= min(abs(exact - below), abs(exact - above))
    elif rounding == "rm" or (rounding == "rz" and exact > 0):
        assert got <= exact < above
    else:
        assert below < exact <= got


@quick
@given(st.sampled_from(list(ROUNDINGS)), *[st.floats(-(2.0**60), 2.0**60, width=32)] * 3)
@example("rn", 1 + 2.0**-12, 1 + 2.0**-12, 2.0**-100)  # float64 rounds this onto a tie
def test_fma_of_floats_rounds_once(rounding, a, b, c):
    assert_fused(np.float32, rounding, a, b, c)


@quick
@given(st.sampled_from(list(ROUNDINGS)), *[st.floats(-1e150, 1e150)] * 3)
@example("rn", 1 + 2.0**-26, 1 + 2.0**-27, 2.0**-200)
def test_fma_of_doubles_rounds_once(rounding, a, b, c):
    assert_fused(np.float64, rounding, a, b, c)


@quick
@given(st.integers(-(2**63), 2**63 - 1), st.integers(-(2**63), 2**63 - 1))
def test_the_high_product_is_pythons(a, b):
    bits = np.array([[a], [b]], np.int64).view(np.uint64)
    assert compute("mul.hi.s64", *bits).view(np.int64).tolist() == [a * b >> 64]
    assert compute("mul.hi.u64", *bits).tolist() == [(a % 2**64) * (b % 2**64) >> 64]


@pytest.mark.parametrize("name", ["f16", "bf16", "e4m3", "e5m2"])
def test_every_narrow_float_survives_reading_and_writing(name):
    format_ = FLOATS[name]
    bits = np.arange(1 << values.width(name)).astype(format_.bits)
    with np.errstate(all="ignore"):
        numbers = format_.read(bits)
        for rounding in ROUNDINGS:
            written = format_.write(numbers, rounding)
            assert (written == np.where(np.isnan(numbers), format_.nan, bits)).all()


def test_operands_stay_unchanged_and_a_constant_may_stand_for_any_of_them():
    random = np.random.default_rng(0)
    for spelling in values.spellings():
        takes, gives, _ = values.operation(spelling)
        rows = [random.integers(1 << values.width(t), size=4, dtype=unsigned(t)) for t in takes]
        for row in rows:
            row[:] = row[0]
            row.flags.writeable = False
        whole = np.array(compute(spelling, *rows)[0] if gives[1:] else compute(spelling, *rows))
        assert (whole.dtype, whole.shape) == (unsigned(gives[0]), (4,)), spelling
        for i in range(len(rows) if rows[1:] else 0):
            mixed = compute(spelling, *rows[:i], rows[i][:1], *rows[i + 1 :])
            assert ((mixed[0] if gives[1:] else mixed) == whole).all(), spelling


@pytest.mark.parametrize("transposed", [False, True])
def test_storing_fragments_undoes_loading_them(transposed):
    rows = np.arange(3 * 4 * 64, dtype=np.uint16).reshape(3, 4, 8, 8)
    assert (values.from_fragments(values.to_fragments(rows, transposed), transposed) == rows).all()


@pytest.mark.parametrize(
    ("decode", "named"),
    [
        (lambda: values.operation("cvt.rs.f16x2.f32"), r"\.rs in cvt"),
        (lambda: values.operation("vadd4.u32.u32.u32"), "vadd4"),
        (lambda: values.operation("add.sat.f64"), "add.sat.f64"),
        (lambda: values.operation("max.f32", 3), "with 3 sources"),
        (lambda: values.mma("mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"), r"\.sp in"),
        (lambda: values.atomic("exch", "b128"), "b128"),
        (lambda: values.TensorMap.from_bytes(values.replace_field(bytes(128), "im2col", 1)), "im2"),
    ],
)
def test_what_is_unknown_is_refused_by_name(decode, named):
    with pytest.raises(NotModelled, match=named):
        decode()
