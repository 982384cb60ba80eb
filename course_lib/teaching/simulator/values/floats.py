"""Floating-point arithmetic that is exactly specified: add, multiply, divide, root, min and max.

Each result is the true one, rounded once. f16 and bf16 are worked out in float32, which has more
than twice their precision, so rounding its results again does no harm, except after an `fma`.
"""

import numpy as np

from . import exact
from .formats import FLOATS, ROUNDINGS, Array, Function, element, on_each_half, reader
from .forms import Form, Operation, family

ROUND = ".rn|.rz|.rm|.rp"
F16, BF16 = ".f16|.f16x2", ".bf16|.bf16x2"


def saturate(numbers: Array) -> Array:
    """`.sat`: clamp to [0, 1]. NaN becomes 0."""
    return np.where(numbers > 0, np.minimum(numbers, 1), 0)


def relu(numbers: Array) -> Array:
    """`.relu`: a negative number becomes 0. NaN stays NaN."""
    return np.where(numbers <= 0, 0, numbers)


def writer(form: Form, type_: str, flush: bool) -> Function:
    """The function from a result to the bits of one element, with all that the modifiers ask."""
    format_, rounding = FLOATS[element(type_)], form.which(ROUNDINGS, "rn")
    clamp = saturate if form.has("sat") else relu if form.has("relu") else None
    finite = form.has("satfinite")

    def write(numbers: Array) -> Array:
        if clamp:
            numbers = clamp(numbers)
        if finite:
            numbers = numbers.clip(-format_.largest, format_.largest)
        bits = format_.write(numbers, rounding)
        if not flush:
            return bits
        # A result is flushed if it would be too small even with all of a normal number's precision.
        doubled = format_.write(numbers * 2, rounding) & ~format_.sign
        return np.where(doubled < 2 << format_.fraction_bits, bits & format_.sign, bits)

    return write


def on_floats(form: Form, function: Function, count: int) -> Operation:
    """The operation that applies a function of `count` numbers."""
    read, write = reader(form.type, form.has("ftz")), writer(form, form.type, form.has("ftz"))

    def compute(*operands: Array) -> Array:
        return write(function(*map(read, operands)))

    return Operation((form.type,) * count, (form.type,), on_each_half(compute, form.type))


@family(
    f"(add|sub|mul){{{ROUND}}}{{.ftz}}{{.sat}}.f32",
    f"(add|sub|mul){{{ROUND}}}.f64",
    f"(add|sub|mul){{.rn}}{{.ftz}}{{.sat}}({F16})",
    f"(add|sub|mul){{.rn}}({BF16})",
)
def arithmetic(form: Form) -> Operation:
    rounding = form.which(ROUNDINGS, "rn")
    functions: dict[str, Function]
    if rounding == "rn" and not form.has("ftz"):
        functions = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    elif form.type == "f64":
        zero = np.array([0.0 if rounding == "rm" else -0.0])  # the one whose sum changes no sign
        functions = {
            "add": lambda a, b: exact.double_fma(a, np.ones(1), b, rounding),
            "sub": lambda a, b: exact.double_fma(a, np.ones(1), -b, rounding),
            "mul": lambda a, b: exact.double_fma(a, b, zero, rounding),
        }
    else:
        functions = {
            "add": lambda a, b: exact.wide_sum(a, b, rounding),
            "sub": lambda a, b: exact.wide_sum(a, -b, rounding),
            "mul": lambda a, b: a.astype(np.float64) * b,
        }
    return on_floats(form, functions[form.opcode], 2)


@family(
    f"(fma|mad)({ROUND}){{.ftz}}{{.sat}}.f32",
    f"(fma|mad)({ROUND}).f64",
    f"fma.rn{{.ftz}}{{.sat|.relu}}({F16})",
    f"fma.rn{{.relu}}({BF16})",
)
def fused_multiply_add(form: Form) -> Operation:
    rounding = form.which(ROUNDINGS)
    if form.type == "f64":
        return on_floats(form, lambda a, b, c: exact.double_fma(a, b, c, rounding), 3)
    if form.type == "f32" and rounding == "rn":
        return on_floats(form, exact.single_fma, 3)
    return on_floats(form, lambda a, b, c: exact.wide_sum(a.astype(np.float64) * b, c, rounding), 3)


@family(f"(div|rcp)({ROUND}){{.ftz}}.f32", f"(div|rcp)({ROUND}).f64")
def divide(form: Form) -> Operation:
    rounding = form.which(ROUNDINGS)

    def quotient(a: Array, b: Array) -> Array:
        if form.type == "f64":
            return exact.double_quotient(a, b, rounding)
        return np.divide(a, b, dtype=np.float64)

    if form.opcode == "rcp":
        return on_floats(form, lambda a: quotient(np.ones(1), a), 1)
    return on_floats(form, quotient, 2)


@family(f"sqrt({ROUND}){{.ftz}}.f32", f"sqrt({ROUND}).f64")
def square_root(form: Form) -> Operation:
    if form.type == "f64":
        return on_floats(form, lambda a: exact.double_root(a, form.which(ROUNDINGS)), 1)
    return on_floats(form, lambda a: np.sqrt(a, dtype=np.float64), 1)


@family(f"(abs|neg){{.ftz}}(.f32|{F16})", f"(abs|neg)(.f64|{BF16})")
def change_sign(form: Form) -> Operation:
    return on_floats(form, np.abs if form.opcode == "abs" else np.negative, 1)


@family("copysign(.f32|.f64)")
def copy_sign(form: Form) -> Operation:
    """The second operand, with the sign of the first."""
    sign = FLOATS[form.type].sign
    return Operation((form.type,) * 2, (form.type,), lambda a, b: a & sign | b & ~sign)


@family(
    f"(min|max){{.ftz}}{{.NaN}}{{.xorsign.abs}}(.f32|{F16})",
    f"(min|max){{.NaN}}{{.xorsign.abs}}({BF16})",
    "(min|max).f64",
)
def extreme(form: Form) -> Operation:
    """-0 is less than +0. A NaN loses to any number, unless `.NaN` asks that it win."""
    smaller = form.opcode == "min"
    choose = {
        (True, False): np.fmin,
        (False, False): np.fmax,
        (True, True): np.minimum,
        (False, True): np.maximum,
    }[smaller, form.has("NaN")]
    merge = np.bitwise_or if smaller else np.bitwise_and  # of two zeros' signs

    def pick(a: Array, b: Array) -> Array:
        bits = f"u{a.itemsize}"
        # Times one makes a signalling NaN quiet: C's `fmin` lets a signalling one win.
        return np.where(
            a == b, merge(a.view(bits), b.view(bits)).view(a.dtype), choose(a * 1, b * 1)
        )

    def pick_magnitude(a: Array, b: Array) -> Array:
        magnitude = pick(np.abs(a), np.abs(b))
        return np.where(np.signbit(a) != np.signbit(b), -magnitude, magnitude)

    return on_floats(form, pick_magnitude if form.has("xorsign") else pick, 2)
