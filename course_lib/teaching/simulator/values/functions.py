"""The special function unit: quick approximations of 1/x, roots, powers, logarithms and sines.

The card reads these from tables that NVIDIA has not published. Here each is the true value,
rounded. docs/simulator-accuracy.md says how far the two can differ.
"""

import numpy as np

from .floats import BF16, F16, on_floats
from .formats import FLOATS, Array, Function
from .forms import Form, Operation, family

FUNCTIONS: dict[str, Function] = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}


@family(
    "(rcp|sqrt|rsqrt|ex2|lg2|sin|cos).approx{.ftz}.f32",
    f"tanh.approx(.f32|{F16}|{BF16})",
    f"ex2.approx({F16})",
    f"ex2.approx.ftz({BF16})",
    "rsqrt.approx.f64",
)
def approximate(form: Form) -> Operation:
    function = FUNCTIONS[form.opcode]
    if form.opcode in ("sin", "cos"):  # these flush subnormal numbers, asked or not
        form = form._replace(modifiers=form.modifiers | {"ftz"})
    return on_floats(form, lambda x: function(x.astype(np.float64)), 1)


@family("(rcp|rsqrt).approx.ftz.f64")
def first_guess(form: Form) -> Operation:
    """Only the upper word is read and written: a start for Newton's method."""
    upper = np.uint64(0xFFFFFFFF00000000)
    whole = on_floats(form, FUNCTIONS[form.opcode], 1)
    return whole._replace(compute=lambda bits: whole.compute(bits & upper) & upper)


@family("div(.approx|.full){.ftz}.f32")
def quick_divide(form: Form) -> Operation:
    if form.has("full"):
        return on_floats(form, np.divide, 2)
    limit = 2.0 ** -FLOATS["f32"].lowest_exponent

    def times_reciprocal(a: Array, b: Array) -> Array:
        """The reciprocal of a huge number is subnormal, and is flushed."""
        return np.where(np.abs(b) > limit, a * np.copysign(0, b), a / b)

    return on_floats(form, times_reciprocal, 2)
