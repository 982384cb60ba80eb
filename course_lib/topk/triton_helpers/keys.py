"""Integer keys that order a row as the contract does, so that kernels compare only integers."""

import triton
import triton.language as tl


@triton.constexpr_function
def key_type(dtype: tl.dtype) -> tl.dtype:
    """The signed integer type as wide as `dtype`."""
    return tl.dtype(f"int{dtype.primitive_bitwidth}")


@triton.constexpr_function
def highest(dtype: tl.dtype) -> int:
    """The greatest key of a type this wide: every bit set but the sign."""
    return 2 ** (dtype.primitive_bitwidth - 1) - 1


@triton.constexpr_function
def lowest(dtype: tl.dtype) -> int:
    """The least key of a type this wide: only the sign bit set."""
    return -(2 ** (dtype.primitive_bitwidth - 1))


@triton.constexpr_function
def infinity_bits(dtype: tl.dtype) -> int:
    """The bits of +inf: a full exponent and an empty mantissa. Anything above is a NaN.

    >>> hex(infinity_bits(tl.float32))
    '0x7f800000'
    """
    return 2 ** (dtype.primitive_bitwidth - 1) - 2**dtype.fp_mantissa_width


@triton.jit
def float_key(x: tl.tensor) -> tl.tensor:
    """Signed integers in the order of the floats `x`; both zeros tie, and all NaNs tie on top.

    A float is a sign and a magnitude, and magnitudes already order as integers do.
    """
    bits = x.to(key_type(x.dtype), bitcast=True)
    magnitude = bits & highest(x.dtype)
    key = tl.where(bits < 0, -magnitude, magnitude)
    return tl.where(magnitude > infinity_bits(x.dtype), highest(x.dtype), key)


@triton.jit
def order_key(x: tl.tensor, LARGEST: tl.constexpr) -> tl.tensor:
    """Signed integers as wide as `x`, of any type, in which the better element is the greater."""
    if x.dtype.is_floating():
        key = float_key(x)
    elif x.dtype.is_int_unsigned():
        key = x.to(key_type(x.dtype), bitcast=True) ^ lowest(x.dtype)
    else:
        key = x
    if not LARGEST:
        key = key ^ -1  # reverses the order; negation would leave the least integer where it is
    return key


@triton.constexpr_function
def worst_bits(dtype: tl.dtype, largest: bool) -> int:
    """The bits of an element that beats no other, as a signed integer."""
    if dtype.is_int_unsigned():
        return 0 if largest else -1
    if not largest:
        return highest(dtype)  # of a float, a NaN
    return lowest(dtype) + (infinity_bits(dtype) if dtype.is_floating() else 0)


@triton.jit
def pack(key: tl.tensor, index: tl.tensor) -> tl.tensor:
    """One integer that is greater for a greater key and, among equal keys, for a lower index.

    An int32 key and an index below 2^31 make an int64. A narrower key and an index below 2^15
    make an int32, which is half the work to sort.
    """
    tl.static_assert(key.dtype.primitive_bitwidth <= 32, "a 64-bit key leaves no room for an index")
    if key.dtype.primitive_bitwidth == 32:
        packed = (key.to(tl.int64) << 32) | (0x7FFFFFFF - index)
    else:
        packed = (key.to(tl.int32) << 16) | (0x7FFF - index)
    return packed


@triton.jit
def unpack_index(packed: tl.tensor) -> tl.tensor:
    """The index that `pack` was given, as an int32."""
    last: tl.constexpr = 0x7FFFFFFF if packed.dtype.primitive_bitwidth == 64 else 0x7FFF
    return last - (packed & last).to(tl.int32)
