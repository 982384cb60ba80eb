"""Comparisons, and the instructions that choose by their outcome."""

import numpy as np

from .bits import BITS, LOGIC
from .floats import BF16, F16
from .formats import FLOATS, Array, Function, element, is_float, join, reader, split, unsigned
from .forms import Form, Operation, family
from .integers import INTEGERS

# Any comparison with a NaN is false, except the "unordered" ones, which end in u.
COMPARISONS: dict[str, Function] = {
    "eq": np.equal,
    "ne": lambda a, b: (a < b) | (a > b) if a.dtype.kind == "f" else a != b,
    **dict.fromkeys(("lt", "lo"), np.less),
    **dict.fromkeys(("le", "ls"), np.less_equal),
    **dict.fromkeys(("gt", "hi"), np.greater),
    **dict.fromkeys(("ge", "hs"), np.greater_equal),
    "equ": lambda a, b: ~((a < b) | (a > b)),
    "neu": np.not_equal,
    "ltu": lambda a, b: ~(a >= b),
    "leu": lambda a, b: ~(a > b),
    "gtu": lambda a, b: ~(a <= b),
    "geu": lambda a, b: ~(a < b),
    "num": lambda a, b: (a == a) & (b == b),
    "nan": lambda a, b: (a != a) | (b != b),
}
ORDERED = ".eq|.ne|.lt|.le|.gt|.ge"
UNORDERED = f"{ORDERED}|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan"
COMBINED = "{.and|.or|.xor}"
ANY_TYPE = f"{BITS}|{INTEGERS}|.f32|.f64"


def comparison(form: Form) -> Function:
    """The form's test of two operands' bits. For a packed type, a last axis holds the halves."""
    test, read = COMPARISONS[form.which(COMPARISONS)], reader(form.type, form.has("ftz"))
    if form.type.endswith("x2"):
        return lambda a, b: test(read(split(a, np.uint16)), read(split(b, np.uint16)))
    return test if form.type[0] == "u" else lambda a, b: test(read(a), read(b))


@family(
    f"setp(.eq|.ne){COMBINED}({BITS})",
    f"setp({ORDERED}){COMBINED}({INTEGERS})",
    f"setp(.lo|.ls|.hi|.hs){COMBINED}(.u16|.u32|.u64)",
    f"setp({UNORDERED}){COMBINED}(.f32|.ftz.f32|.f64)",
    f"setp({UNORDERED}){{.ftz}}({F16})",
    f"setp({UNORDERED})({BF16})",
)
def set_predicate(form: Form) -> Operation:
    """In `p|q`, q gets the opposite outcome, or for a packed type that of the upper halves."""
    test, combine = comparison(form), LOGIC.get(form.which(LOGIC))

    def both(a: Array, b: Array, *c: Array) -> tuple[Array, Array]:
        outcome = test(a, b)
        p, q = (outcome[..., 0], outcome[..., 1]) if outcome.ndim > a.ndim else (outcome, ~outcome)
        return (combine(p, *c), combine(q, *c)) if combine else (p, q)

    return Operation((form.type,) * 2 + ("pred",) * bool(combine), ("pred", "pred"), both)


@family(
    f"set({ORDERED})(.u32|.s32|.f32)(.s32|.u32|.s64|.u64)",
    f"set({UNORDERED})(.u32|.s32|.f32)(.f32|.f64)",
    f"set({UNORDERED})(.f16.f16|.u16.f16|.u32.f16|.f16x2.f16x2|.u32.f16x2|.s32.f16x2)",
    f"set({UNORDERED})(.u16.bf16|.u32.bf16|.bf16x2.bf16x2|.u32.bf16x2|.s32.bf16x2)",
)
def set_value(form: Form) -> Operation:
    """True is 1.0 in a float, and all ones in an integer. Packed halves are set one by one."""
    result, test, packed = form.types[0], comparison(form), form.type.endswith("x2")
    if is_float(result):
        true = FLOATS[element(result)].write(np.ones(1))
    else:
        true = ~np.zeros(1, np.uint16 if packed else unsigned(result))

    def compute(a: Array, b: Array) -> Array:
        bits = test(a, b) * true
        return join(bits) if packed else bits

    return Operation((form.type,) * 2, (result,), compute)


@family(f"selp({ANY_TYPE})")
def select(form: Form) -> Operation:
    sources = (form.type, form.type, "pred")
    return Operation(sources, (form.type,), lambda a, b, first: np.where(first, a, b))


@family(f"slct({ANY_TYPE})(.s32|.f32)")
def select_by_sign(form: Form) -> Operation:
    result, read = form.types[0], reader(form.type)
    sources = (result, result, form.type)
    return Operation(sources, (result,), lambda a, b, c: np.where(read(c) >= 0, a, b))


@family("testp(.finite|.infinite|.number|.notanumber|.normal|.subnormal)(.f32|.f64)")
def classify(form: Form) -> Operation:
    format_ = FLOATS[form.type]

    def subnormal(x: Array) -> Array:
        return (x != 0) & (np.abs(x) < 2.0**format_.lowest_exponent)

    tests: dict[str, Function] = {
        "finite": np.isfinite,
        "infinite": np.isinf,
        "number": lambda x: x == x,
        "notanumber": np.isnan,
        "normal": lambda x: np.isfinite(x) & ~subnormal(x),  # zero counts as normal
        "subnormal": subnormal,
    }
    test = tests[form.which(tests)]
    return Operation((form.type,), ("pred",), lambda a: test(format_.read(a)))
