"""Integer arithmetic. It wraps around, unless `.sat` asks it to stop at the ends of the range."""

import numpy as np

from .formats import Array, Function, element, integer, on_each_half, split, unsigned, width
from .forms import Form, Operation, family

NARROW = ".s16|.u16|.s32|.u32"
INTEGERS = f"{NARROW}|.s64|.u64"
WORDS = ".s32|.u32|.s64|.u64"


def on_integers(type_: str, function: Function, count: int) -> Operation:
    """The operation that applies a function of `count` numbers, signed if `type_` is."""
    numbers, bits = integer(element(type_)), unsigned(element(type_))

    def compute(*operands: Array) -> Array:
        return function(*[operand.view(numbers) for operand in operands]).view(bits)

    return Operation(
        (type_,) * count, (type_,), on_each_half(function if numbers == bits else compute, type_)
    )


def clamp_to_s32(numbers: Array) -> Array:
    return numbers.clip(-(2**31), 2**31 - 1).astype(np.int32)


def high_product(a: Array, b: Array) -> Array:
    """The upper half of a product that is twice as wide as its factors."""
    if a.itemsize < 8:
        wide = np.multiply(a, b, dtype=f"{a.dtype.kind}{2 * a.itemsize}")
        return (wide >> 8 * a.itemsize).astype(a.dtype)
    # NumPy has no 128 bits, so multiply as at school, with two digits of 32 bits.
    low = 0xFFFFFFFF
    carried = ((a & low) * (b & low)).view(np.uint64) >> 32
    first = (a >> 32) * (b & low) + carried.view(a.dtype)
    second = (a & low) * (b >> 32) + (first & low)
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)


@family(f"(add|sub)({INTEGERS})", "add(.s16x2|.u16x2)", "(add|sub).sat.s32")
def add(form: Form) -> Operation:
    function = np.add if form.opcode == "add" else np.subtract
    if form.has("sat"):
        return on_integers("s32", lambda a, b: clamp_to_s32(function(a, b, dtype=np.int64)), 2)
    # Signed or not, the bits are the same.
    return Operation((form.type,) * 2, (form.type,), on_each_half(function, form.type))


@family(f"(mul|mad)(.lo|.hi)({INTEGERS})", f"(mul|mad).wide({NARROW})")
def multiply(form: Form) -> Operation:
    type_ = result = form.type
    product: Function = np.multiply
    if form.has("hi"):
        product = on_integers(type_, high_product, 2).compute
    elif form.has("wide"):
        result = f"{type_[0]}{2 * width(type_)}"
        narrow, wide, bits = integer(type_), integer(result), unsigned(result)

        def product(a: Array, b: Array) -> Array:
            return np.multiply(a.view(narrow), b.view(narrow), dtype=wide).view(bits)

    if form.opcode == "mul":
        return Operation((type_, type_), (result,), product)
    return Operation((type_, type_, result), (result,), lambda a, b, c: product(a, b) + c)


@family("(mul24|mad24)(.lo|.hi)(.s32|.u32)")
def multiply_24_bits(form: Form) -> Operation:
    dropped = 16 if form.has("hi") else 0

    def product(a: Array, b: Array, c: Array | int = 0) -> Array:
        wide = np.multiply(a << 8 >> 8, b << 8 >> 8, dtype=np.int64)
        return (wide >> dropped).astype(a.dtype) + c

    return on_integers(form.type, product, 2 if form.opcode == "mul24" else 3)


@family(
    f"(add.cc|addc|addc.cc|sub.cc|subc|subc.cc)({WORDS})",
    f"(mad.lo.cc|mad.hi.cc|madc.lo|madc.hi|madc.lo.cc|madc.hi.cc)({WORDS})",
)
def with_carry(form: Form) -> Operation:
    """`.cc` writes the carry flag, and an opcode that ends in c reads it.

    The card subtracts by adding the complement and one, so after `sub.cc` the flag is set if
    there was *no* borrow.
    """
    family_, reads, writes = form.opcode[:3], form.opcode.endswith("c"), form.has("cc")
    product = multiply(form._replace(opcode="mul")).compute

    def compute(*operands: Array) -> Array | tuple[Array, Array]:
        a, b = operands[:2]
        if family_ == "mad":
            a, b = product(a, b), operands[2]
        elif family_ == "sub":
            b = ~b
        partial = a + b
        total = partial + (operands[-1] if reads else family_ == "sub")
        return (total, (partial < a) | (total < partial)) if writes else total

    sources = (form.type,) * (3 if family_ == "mad" else 2) + ("pred",) * reads
    return Operation(sources, (form.type,) + ("pred",) * writes, compute)


@family(f"(div|rem)({INTEGERS})")
def divide(form: Form) -> Operation:
    """As in C, the quotient is rounded towards zero."""

    def compute(a: Array, b: Array) -> Array:
        remainder = np.fmod(a, b)
        return remainder if form.opcode == "rem" else (a - remainder) // b

    return on_integers(form.type, compute, 2)


@family("(abs|neg)(.s16|.s32|.s64)")
def change_sign(form: Form) -> Operation:
    return on_integers(form.type, np.abs if form.opcode == "abs" else np.negative, 1)


@family(f"(min|max)({INTEGERS}|.s16x2|.u16x2)", "(min|max).relu(.s32|.s16x2)")
def extreme(form: Form) -> Operation:
    choose = np.minimum if form.opcode == "min" else np.maximum
    if form.has("relu"):
        return on_integers(form.type, lambda a, b: np.maximum(choose(a, b), 0), 2)
    return on_integers(form.type, choose, 2)


@family(f"sad({INTEGERS})")
def add_absolute_difference(form: Form) -> Operation:
    return on_integers(form.type, lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c, 3)


@family("(dp4a|dp2a.lo|dp2a.hi)(.s32|.u32)(.s32|.u32)")
def dot_product(form: Form) -> Operation:
    """Four bytes times four bytes, or two halves times two of the bytes, added to a third word."""
    a_parts = integer(form.types[0][0] + ("8" if form.opcode == "dp4a" else "16"))
    b_parts = integer(form.types[1][0] + "8")
    used = slice(0, 2) if form.has("lo") else slice(2, 4) if form.has("hi") else slice(0, 4)

    def compute(a: Array, b: Array, c: Array) -> Array:
        products = split(a, a_parts).astype(np.int32) * split(b, b_parts)[..., used]
        return products.sum(-1, dtype=np.int32).view(np.uint32) + c

    result = "s32" if "s32" in form.types else "u32"
    return Operation((*form.types, result), (result,), compute)
