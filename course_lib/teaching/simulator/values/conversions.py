"""`cvt`, between any two of the integer and floating-point types. The result's type comes first."""

import itertools

import numpy as np

from . import exact
from .floats import ROUND, writer
from .formats import (
    FLOATS,
    ROUNDINGS,
    Array,
    integer,
    join,
    on_each_half,
    reader,
    unsigned,
    width,
)
from .forms import Form, Operation, family

INTEGER_TYPES = ("s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64")
BYTES, WIDER = ".s8|.u8", ".s16|.u16|.s32|.u32|.s64|.u64"
INTEGERS = f"{BYTES}|{WIDER}"
TO_INTEGER = {f"{name}i": ROUNDINGS[name] for name in ("rn", "rz", "rm", "rp")}
WHOLE = ".rni|.rzi|.rmi|.rpi"
FP8 = ".e4m3x2|.e5m2x2"


@family(
    f"cvt({INTEGERS})({INTEGERS})",
    *(
        f"cvt.sat.{result}.{source}"
        for result, source in itertools.product(INTEGER_TYPES, repeat=2)
        if not np.can_cast(integer(source), integer(result))
    ),
)
def between_integers(form: Form) -> Operation:
    result, source = form.types
    numbers, bits, saturating = integer(source), unsigned(result), form.has("sat")
    ranges = np.iinfo(numbers), np.iinfo(integer(result))
    low, high = max(each.min for each in ranges), min(each.max for each in ranges)

    def compute(a: Array) -> Array:
        a = a.view(numbers)
        return (a.clip(low, high) if saturating else a).astype(bits)

    return Operation((source,), (result,), compute)


@family(
    f"cvt({WHOLE}){{.sat}}({INTEGERS})(.f16|.f32|.f64)",
    f"cvt({WHOLE}).ftz{{.sat}}({INTEGERS}).f32",
    f"cvt({WHOLE})({WIDER}).bf16",
)
def float_to_integer(form: Form) -> Operation:
    """Always saturates. NaN becomes 0, or only the top bit if either type has 64."""
    result, source = form.types
    read, to_whole = reader(source, form.has("ftz")), TO_INTEGER[form.which(TO_INTEGER)]
    limits, bits = np.iinfo(integer(result)), unsigned(result)
    for_nan = 1 << width(result) - 1 if 64 in (width(result), width(source)) else 0

    def compute(a: Array) -> Array:
        whole = np.maximum(to_whole(read(a).astype(np.float64)), limits.min)
        clamped = np.where(whole >= limits.max, limits.max, whole.astype(limits.dtype))
        return np.where(np.isnan(whole), for_nan, clamped.view(bits))

    return Operation((source,), (result,), compute)


@family(
    f"cvt({ROUND})(.f16|.f32|.f64|.ftz.f32|.sat.f32)({INTEGERS})", f"cvt({ROUND}).bf16({WIDER})"
)
def integer_to_float(form: Form) -> Operation:
    result, source = form.types
    read, write, rounding = reader(source), writer(form, result, False), form.which(ROUNDINGS)

    def compute(a: Array) -> Array:
        a = read(a)
        if a.itemsize < 8:
            return write(a.astype(np.float64))
        nearest, error = exact.two_sum((a >> 32) * 2.0**32, (a & 0xFFFFFFFF).astype(np.float64))
        if result == "f64":
            return write(exact.redirect(nearest, error, rounding))
        return write(exact.round_to_odd(nearest, error))

    return Operation((source,), (result,), compute)


@family(
    # To a wider type, to a whole number of the same type, and to a narrower type.
    "cvt{.ftz}{.sat}(.f32.f16|.f64.f32)",
    "cvt{.rn}(.f32.bf16|.ftz.f32.bf16|.f64.bf16)",
    "cvt.f64.f16",
    f"cvt{{{WHOLE}}}{{.ftz}}{{.sat}}.f32.f32",
    f"cvt{{{WHOLE}}}{{.sat}}(.f16.f16|.f64.f64)",
    f"cvt({WHOLE}).bf16.bf16",
    f"cvt({ROUND}){{.ftz}}{{.sat}}(.f16.f32|.f32.f64)",
    f"cvt({ROUND})(.bf16.f32|.ftz.bf16.f32|.f16.f64|.bf16.f64)",
    f"cvt{{{ROUND}}}(.bf16.f16|.f16.bf16)",
    "cvt(.rn|.rz)(.relu|.satfinite|.relu.satfinite)(.f16|.bf16).f32",
    "cvt(.rn|.rz){.relu}.tf32.f32",
)
def between_floats(form: Form) -> Operation:
    result, source = form.types
    if form.modifiers <= {"rn"} and form.types in (("f32", "f32"), ("f32", "bf16")):
        # A move or a shift, which leaves even a NaN as it is.
        return Operation((source,), (result,), lambda a: FLOATS[source].read(a).view(np.uint32))
    read = reader(source, form.has("ftz") and source == "f32" and result != "f16")
    write = writer(form, result, form.has("ftz") and result == "f32")
    if whole := TO_INTEGER.get(form.which(TO_INTEGER)):
        return Operation((source,), (result,), lambda a: write(whole(read(a))))
    if source == "f64" != result and not form.has("sat"):
        return Operation((source,), (result,), lambda a: keep_nans(a, write(read(a)), result))
    return Operation((source,), (result,), lambda a: write(read(a)))


def keep_nans(doubles: Array, narrowed: Array, type_: str) -> Array:
    """From f64, a NaN is not made canonical. It turns quiet, and keeps its sign and upper bits."""
    format_ = FLOATS[type_]
    payload = (1 << format_.fraction_bits - 1) - 1
    lost = ~(doubles >> 52 - format_.fraction_bits) & payload
    sign = doubles >> 63 << width(type_) - 1
    nans = (sign | format_.nan ^ lost).astype(format_.bits)
    return np.where(np.isnan(doubles.view(np.float64)), nans, narrowed)


@family("cvt.rna{.satfinite}.tf32.f32")
def ties_away_to_tf32(form: Form) -> Operation:
    """The card adds half of the last place to the bits, and cuts them short."""

    def compute(a: Array) -> Array:
        bits = np.where(np.isfinite(a.view(np.float32)), a + 0x1000, a) & 0xFFFFE000
        if form.has("satfinite"):
            return np.where(np.isfinite(bits.view(np.float32)), bits, bits - 0x2000)
        return bits

    return Operation(("f32",), ("tf32",), compute)


@family(
    "cvt(.rn|.rz){.relu}{.satfinite}(.f16x2|.bf16x2).f32",
    f"cvt.rn.satfinite{{.relu}}({FP8}).f32",
)
def two_floats_to_packed(form: Form) -> Operation:
    """The first source goes to the upper half."""
    each = between_floats(form).compute

    def compute(upper: Array, lower: Array) -> Array:
        return join(each(np.stack(np.broadcast_arrays(lower, upper), -1)))

    return Operation(("f32", "f32"), form.types[:1], compute)


@family(f"cvt.rn.satfinite{{.relu}}({FP8}).f16x2", f"cvt.rn{{.relu}}.f16x2({FP8})")
def between_packed(form: Form) -> Operation:
    each = between_floats(form)
    return each._replace(compute=on_each_half(each.compute, form.type))


@family("cvt.pack.sat(.s16|.u16).s32", f"cvt.pack.sat({BYTES}).s32.b32")
def two_integers_to_packed(form: Form) -> Operation:
    """Two bytes fill half a word, so a third source gives the other half."""
    narrow = between_integers(form._replace(types=form.types[:2])).compute
    size = width(form.types[0])

    def compute(upper: Array, lower: Array, *rest: Array) -> Array:
        packed = narrow(upper).astype(np.uint32) << size | narrow(lower)
        return packed | rest[0] << 16 if rest else packed

    return Operation(("s32", *form.types[1:]), ("u32",), compute)
