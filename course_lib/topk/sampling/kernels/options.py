"""From a call's options to one row's, brought into range."""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import AddressSpace, Float32, Int32, Int64, Uint32

from ...cute_helpers import shuffle
from ...cute_helpers.threads import lane
from ..settings import LOG2_E, SCALES, TOP_P_SLACK, WEIGHT_BITS

ALL = 2**32 - 1  # the fraction that stands for a top-p of 1


class Option(NamedTuple):
    """A word of an option: one for each row, `stride` bytes apart, or `bits` if `address` is 0."""

    bits: Int32
    address: Int64
    stride: Int32


class Options(NamedTuple):
    temperature: Option
    top_p: Option
    min_p: Option
    k: Option
    k_high: Option  # the upper word of an int64


class Filters(NamedTuple):
    scale: Float32  # from a difference of logits to one of exponents
    k: Int32  # 0 for none
    top_p: Uint32  # as a fraction of 2^32
    least_exponent: Float32  # that min-p lets through


@cute.jit
def read_options(options: tuple[Option, ...], row: Int32) -> Int32:
    """Lane i loads option i. That is one load in all, and nothing waits for it until a shuffle."""
    bits, address, stride = Int32(0), Int64(0), Int32(0)
    for i in cutlass.range_constexpr(len(options)):
        if lane() == i:
            bits, address, stride = options[i]
    if address != 0:
        bits = cute.make_ptr(Int32, address + Int64(row) * stride, AddressSpace.gmem)[0]
    return bits


def fmax(a: Float32, b: Float32 | float) -> Float32:
    """A NaN is passed over."""
    return Float32(cute.arch.fmax(a, b))


def whole(number: Float32, rounding: str) -> Uint32:
    """Rounded to the nearest ("rni") or down ("rzi"). It is clamped, and a NaN becomes 0."""
    code = f"cvt.{rounding}.u32.f32 {{$w0}}, {{$r0}};"
    return Uint32(cute.arch.inline_ptx(code, write_only_types=[Int32], read_only_args=[number]))


@cute.jit
def filters_of(given: Int32, vocabulary: Int32) -> Filters:
    """`given` is what `read_options` made of the `Options`."""
    *floats, k, k_high = [shuffle(given, Int32(i)) for i in range(len(Options._fields))]
    temperature, p, min_p = [bits.bitcast(Float32) for bits in floats]
    scale = cutlass.min(fmax(Float32(LOG2_E) / temperature, SCALES[0]), Float32(SCALES[1]))
    k = k if (k > 0) & (k < vocabulary) & (k_high == 0) else Int32(0)
    top_p = whole(p * (TOP_P_SLACK * 2**32), "rzi") if p < 1 else Uint32(ALL)
    if not temperature > 0:  # greedy: a nucleus of one token
        scale, k, top_p = Float32(SCALES[1]), Int32(0), Uint32(0)
    least = cute.math.log2(cutlass.min(fmax(min_p, 0.0), Float32(1)), fastmath=True)
    return Filters(scale, k, top_p, fmax(least + WEIGHT_BITS, -1.0))  # below -1, a weight is 0


def fraction_of(uniform: Int32) -> Uint32:
    """`uniform` is what `read_options` made of that option alone."""
    return whole(shuffle(uniform, Int32(0)).bitcast(Float32) * 2.0**32, "rzi")
