"""PTX's types: how bits are read as numbers, and how numbers are rounded back into bits."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Array = np.ndarray
Function = Callable[..., Array]

# To nearest with ties to even, towards zero, down and up.
ROUNDINGS: dict[str, Function] = {
    "rn": np.rint,
    "rz": np.trunc,
    "rm": np.floor,
    "rp": np.ceil,
}


def element(type_: str) -> str:
    """The type of each half of a packed type such as f16x2. Any other type is its own element."""
    return type_.removesuffix("x2")


@functools.cache
def width(type_: str) -> int:
    """A type's size in bits."""
    if type_ == "pred":
        return 1
    if type_.endswith("x2"):
        return 2 * width(element(type_))
    return 8 if type_.startswith("e") else int(re.sub(r"\D", "", type_))


def unsigned(type_: str) -> np.dtype:
    """The dtype that holds a type's bits."""
    return np.dtype(bool if width(type_) == 1 else f"u{width(type_) // 8}")


def integer(type_: str) -> np.dtype:
    """The dtype that reads a type's bits as an integer, with a sign if the type has one."""
    return np.dtype(f"i{width(type_) // 8}") if type_.startswith("s") else unsigned(type_)


def split(bits: Array, dtype: np.dtype | type) -> Array:
    """Each element cut into narrower ones, along a new last axis, the lowest bits first."""
    return bits[..., None].view(dtype)


def join(parts: Array) -> Array:
    """The inverse of `split`."""
    return np.ascontiguousarray(parts).view(f"u{parts.shape[-1] * parts.itemsize}")[..., 0]


def on_each_half(function: Function, type_: str) -> Function:
    """A function of one element's bits, made to work on `type_`, which may pack two of them."""
    if element(type_) == type_:
        return function
    half = unsigned(element(type_))
    return lambda *operands: join(function(*[split(bits, half) for bits in operands]))


@dataclass(frozen=True)
class FloatFormat:
    """A floating-point format. NumPy has none for bf16, tf32 or fp8, so each format is described
    as the top bits of an IEEE type that NumPy does have: its `carrier`.
    """

    name: str
    carrier: type
    fraction_bits: int
    lowest_exponent: int  # that of the smallest normal number
    largest: float

    @functools.cached_property
    def bits(self) -> np.dtype:
        return unsigned(self.name)

    @functools.cached_property
    def sign(self) -> np.unsignedinteger:
        return self.bits.type(1 << width(self.name) - 1)

    @functools.cached_property
    def nan(self) -> np.unsignedinteger:
        """The canonical NaN: whatever NaN goes in, the card's arithmetic gives this one."""
        return ~self.sign & self.bits.type(0xFFFFE000) if self.name == "tf32" else ~self.sign

    def flush(self, bits: Array) -> Array:
        """`.ftz`: a subnormal number becomes a zero of the same sign."""
        subnormal = (bits & ~self.sign) < (1 << self.fraction_bits)
        return np.where(subnormal, bits & self.sign, bits)

    def read(self, bits: Array) -> Array:
        """The numbers that these bits stand for, exactly: as float32, or float64 for f64."""
        if self.name in ("f32", "f64"):
            return bits.view(self.carrier)
        if self.name == "tf32":
            return (bits & 0xFFFFE000).view(np.float32)
        if self.name == "bf16":
            return (bits.astype(np.uint32) << 16).view(np.float32)
        return self._numbers.take(bits)

    @functools.cached_property
    def _numbers(self) -> Array:
        """The number for every pattern of f16 or fp8."""
        bits = np.arange(1 << width(self.name), dtype=np.uint16)
        if self.name != "e4m3":
            return (bits << 16 - width(self.name)).view(np.float16).astype(np.float32)
        # e4m3 is f16 with one exponent bit less. It has no infinity, and only one NaN of each sign.
        scaled = ((bits & 0x80) << 8 | (bits & 0x7F) << 7).view(np.float16)
        return np.where(bits & 0x7F == 0x7F, np.nan, scaled.astype(np.float32) * 256)

    def write(self, numbers: Array, rounding: str = "rn") -> Array:
        """The bits of these numbers, rounded once."""
        if self.name == "f64":
            return numbers.astype(np.float64, copy=False).view(np.uint64)
        if rounding == "rn" and self.name in ("f16", "f32"):
            bits = numbers.astype(self.carrier, copy=False).view(self.bits)
        elif rounding == "rn" and self.name == "bf16" and numbers.dtype == np.float32:
            wide = numbers.view(np.uint32)
            bits = ((wide + 0x7FFF + (wide >> 16 & 1)) >> 16).astype(np.uint16)
        else:
            bits = self._encode(self.round(numbers, rounding))
        nans = np.isnan(numbers)
        return np.where(nans, self.nan, bits) if np.count_nonzero(nans) else bits

    def round(self, numbers: Array, rounding: str) -> Array:
        """Rounding is scaling until the last bit to keep is worth 1, and taking an integer."""
        numbers = numbers.astype(np.float64, copy=False)
        exponent = np.maximum(np.frexp(numbers)[1] - 1, self.lowest_exponent) - self.fraction_bits
        rounded = np.ldexp(ROUNDINGS[rounding](np.ldexp(numbers, -exponent)), exponent)
        # A finite number never rounds to infinity against the direction of the rounding.
        low = -self.largest if rounding in ("rz", "rp") else -np.inf
        high = self.largest if rounding in ("rz", "rm") else np.inf
        return np.where(np.isinf(numbers), numbers, rounded.clip(low, high))

    def _encode(self, rounded: Array) -> Array:
        if self.name == "e4m3":
            bits = (rounded / 256).astype(np.float16).view(np.uint16)
            return (bits >> 8 & 0x80 | bits >> 7 & 0x7F).astype(np.uint8)
        return split(rounded.astype(self.carrier), self.bits)[..., -1]


FLOATS = {
    each.name: each
    for each in (
        FloatFormat("f64", np.float64, 52, -1022, float(np.finfo(np.float64).max)),
        FloatFormat("f32", np.float32, 23, -126, (2 - 2**-23) * 2.0**127),
        FloatFormat("tf32", np.float32, 10, -126, (2 - 2**-10) * 2.0**127),
        FloatFormat("bf16", np.float32, 7, -126, (2 - 2**-7) * 2.0**127),
        FloatFormat("f16", np.float16, 10, -14, 65504.0),
        FloatFormat("e5m2", np.float16, 2, -14, 57344.0),
        FloatFormat("e4m3", np.float16, 3, -6, 448.0),
    )
}


def is_float(type_: str) -> bool:
    return element(type_) in FLOATS


def reader(type_: str, flush: bool = False) -> Function:
    """The function from the bits of one element of `type_` to its number."""
    if not is_float(type_):
        dtype = integer(element(type_))
        return lambda bits: bits.view(dtype)
    format_ = FLOATS[element(type_)]
    return (lambda bits: format_.read(format_.flush(bits))) if flush else format_.read


def literal(text: str, type_: str) -> int:
    """The bits of a constant, as an operand of this type.

    >>> [hex(literal(text, "b32")) for text in ("-1", "0x10U", "010", "0f3F800000")]
    ['0xffffffff', '0x10', '0x8', '0x3f800000']
    >>> hex(literal("1.5", "f32")), hex(literal("0f3FC00000", "f64"))
    ('0x3fc00000', '0x3ff8000000000000')
    """
    if spelled := re.fullmatch(r"(-?)0([fd])([0-9a-f]+)", text, re.IGNORECASE):
        given = FLOATS["f32" if spelled[2] in "fF" else "f64"]
        bits = int(spelled[3], 16) ^ (int(given.sign) if spelled[1] else 0)
        if width(type_) == width(given.name):
            return bits
        number = given.read(np.array([bits], given.bits))
    elif re.fullmatch(r"-?(0x[0-9a-f]+|0b[01]+|\d+)u?", text, re.IGNORECASE):
        digits = text.rstrip("uU")
        value = int(digits, 8 if re.fullmatch(r"-?0\d+", digits) else 0)
        return int(value != 0) if width(type_) == 1 else value % (1 << width(type_))
    else:
        number = np.array([float(text)])
    return int(FLOATS[type_ if type_ in FLOATS else f"f{width(type_)}"].write(number)[0])
