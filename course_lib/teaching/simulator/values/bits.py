"""Logic, shifts, bit fields and byte permutations.

A shift by the whole width or more leaves nothing (or only the sign), in PTX and in NumPy alike.
"""

import numpy as np

from .formats import Array, Function, integer, join, split, unsigned, width
from .forms import Form, Operation, family
from .integers import INTEGERS, WORDS

BITS = ".b16|.b32|.b64"
LOGIC: dict[str, Function] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)

# `prmt`'s named modes: the selector that each value of the third operand's lowest two bits means.
PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def ones(count: Array, dtype: np.dtype | type) -> Array:
    """The lowest `count` bits set."""
    return (1 << count.astype(dtype)) - 1


def bit_length(bits: Array) -> Array:
    # Clearing each 1 that follows a 1 keeps the conversion to float from rounding up to 2 ** n.
    return np.frexp((bits & ~(bits >> 1)).astype(np.float64))[1].view(np.uint32)


def field_bounds(start: Array, length: Array, type_: str) -> tuple[Array, Array]:
    """The manual says that only their lowest bytes count. On the card, that holds for 32 bits."""
    if width(type_) == 32:
        return start & 255, length & 255
    return np.minimum(start, 64), np.minimum(length, 64)


def pair(low: Array, high: Array) -> Array:
    return high.astype(np.uint64) << 32 | low


@family(f"(and|or|xor)(.pred|{BITS})")
def logic(form: Form) -> Operation:
    return Operation((form.type,) * 2, (form.type,), LOGIC[form.opcode])


@family(f"not(.pred|{BITS})", f"cnot({BITS})")
def negate(form: Form) -> Operation:
    if form.opcode == "cnot":
        return Operation((form.type,), (form.type,), lambda a: (a == 0).astype(a.dtype))
    return Operation((form.type,), (form.type,), np.invert)


@family("lop3.b32")
def any_logic(form: Form) -> Operation:
    """Any function of three bits. Bit 4a + 2b + c of the constant is its value at (a, b, c)."""

    def compute(a: Array, b: Array, c: Array, table: Array) -> Array:
        result = np.zeros(np.broadcast(a, b, c).shape, np.uint32)
        of_c = (np.uint32(0), ~c, c, ~np.uint32(0))  # the four functions of one bit
        for row, rows in enumerate((~(a | b), ~a & b, a & ~b, a & b)):
            result |= rows & of_c[int(table.flat[0]) >> 2 * row & 3]
        return result

    return Operation(("b32",) * 4, ("b32",), compute)


@family(f"shl({BITS})", f"shr({BITS}|{INTEGERS})")
def shift(form: Form) -> Operation:
    function = np.left_shift if form.opcode == "shl" else np.right_shift
    numbers, bits = integer(form.type), unsigned(form.type)

    def compute(a: Array, count: Array) -> Array:
        return function(a.view(numbers), np.minimum(count, 64).astype(numbers)).view(bits)

    plain = numbers == np.uint32
    return Operation((form.type, "u32"), (form.type,), function if plain else compute)


@family("shf(.l|.r)(.clamp|.wrap).b32")
def funnel_shift(form: Form) -> Operation:
    """Shift two words as one, and keep the word that the bits move into."""
    left, wrap = form.has("l"), form.has("wrap")

    def compute(low: Array, high: Array, count: Array) -> Array:
        count = count & 31 if wrap else np.minimum(count, 32)
        return (pair(low, high) >> (32 - count if left else count)).astype(np.uint32)

    return Operation(("b32", "b32", "u32"), ("b32",), compute)


@family("(popc|clz)(.b32|.b64)")
def count_bits(form: Form) -> Operation:
    if form.opcode == "clz":
        return Operation((form.type,), ("u32",), lambda a: width(form.type) - bit_length(a))
    return Operation((form.type,), ("u32",), lambda a: np.bitwise_count(a).astype(np.uint32))


@family(f"bfind{{.shiftamt}}({WORDS})")
def find_highest_bit(form: Form) -> Operation:
    """The place of the highest bit that is no sign bit, or the shift that takes it to the top."""

    def compute(a: Array) -> Array:
        length = bit_length(np.where(a.view(integer(form.type)) < 0, ~a, a))
        if form.has("shiftamt"):
            return np.where(length == 0, length - 1, width(form.type) - length)
        return length - 1

    return Operation((form.type,), ("u32",), compute)


@family("brev(.b32|.b64)")
def reverse_bits(form: Form) -> Operation:
    return Operation(
        (form.type,), (form.type,), lambda a: join(REVERSED_BYTES[split(a, np.uint8)[..., ::-1]])
    )


@family(f"bfe({WORDS})")
def extract_field(form: Form) -> Operation:
    numbers, bits = integer(form.type), unsigned(form.type)

    def compute(a: Array, start: Array, length: Array) -> Array:
        start, length = field_bounds(start, length, form.type)
        shifted = (a.view(numbers) >> start.astype(numbers)).view(bits)
        mask = ones(length, bits)
        if numbers == bits:
            return shifted & mask
        return np.where(shifted & (mask ^ mask >> 1), shifted | ~mask, shifted & mask)

    return Operation((form.type, "u32", "u32"), (form.type,), compute)


@family("bfi(.b32|.b64)")
def insert_field(form: Form) -> Operation:
    def compute(field: Array, into: Array, start: Array, length: Array) -> Array:
        start, length = field_bounds(start, length, form.type)
        mask = ones(length, into.dtype) << start
        return into & ~mask | field << start & mask

    return Operation((form.type, form.type, "u32", "u32"), (form.type,), compute)


@family("bmsk(.clamp|.wrap).b32")
def make_mask(form: Form) -> Operation:
    kept = 31 if form.has("wrap") else 0xFFFFFFFF
    return Operation(
        ("b32", "b32"), ("b32",), lambda start, n: ones(n & kept, np.uint32) << (start & kept)
    )


@family("szext(.clamp|.wrap)(.s32|.u32)")
def extend(form: Form) -> Operation:
    extract = extract_field(form).compute

    def compute(a: Array, length: Array) -> Array:
        length = length & 31 if form.has("wrap") else np.minimum(length, 32)
        return extract(a, np.zeros(1, np.uint32), length)

    return Operation((form.type, "u32"), (form.type,), compute)


@family("prmt.b32{.f4e|.b4e|.rc8|.ecl|.ecr|.rc16}")
def permute_bytes(form: Form) -> Operation:
    """Each hex digit of the selector picks one of eight bytes. Adding 8 takes its sign."""
    mode = form.which(PERMUTATIONS)
    digits = np.array([0, 4, 8, 12], np.uint32)

    def compute(low: Array, high: Array, selector: Array) -> Array:
        if mode:
            selector = np.array(PERMUTATIONS[mode], np.uint32)[selector & 3]
        picks = selector[..., None] >> digits
        picked = (pair(low, high)[..., None] >> (picks & 7) * 8).astype(np.uint8)
        if np.count_nonzero(selector & 0x8888):
            picked = np.where(picks & 8, (picked >> 7) * 255, picked)
        return join(picked)

    return Operation(("b32",) * 3, ("b32",), compute)
