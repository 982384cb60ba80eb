"""A row's options, and from them each token's weight. `reference.py` has the same arithmetic."""

import math
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import AddressSpace, Float32, Float64, Int32, Int64

from course_lib.topk.cute_helpers import highest_bit

from ..settings import LARGEST_SCALE, LOG2_E, TOP_P_SLACK, WEIGHT_BITS

NO_LOGIT = -math.inf
UNUSED_BITS = {"Float32": 0, "Float16": 13, "BFloat16": 16}  # at the low end, once widened to fp32


def tensor_at(dtype: Any, address: Int64, shape: Any, stride: Any = None) -> cute.Tensor:
    pointer = cute.make_ptr(dtype, address, AddressSpace.gmem)
    return cute.make_tensor(pointer, cute.make_layout(shape, stride=stride))


class Options(NamedTuple):
    """A call's options: for each a number, and the address of one for each row, or else 0."""

    temperature: Float32
    temperatures: Int64
    k: Int32
    ks: Int64
    k_bytes: Int32
    top_p: Float32
    top_ps: Int64
    min_p: Float32
    min_ps: Int64
    uniforms: Int64


class Filters(NamedTuple):
    """One row's options, brought into range."""

    scale: Float32  # from a difference of logits to an exponent of 2
    k: Int32  # 0 for none
    top_p: Float32
    least_exponent: Float32  # that min-p lets through
    uniform: Float32


@cute.jit
def entry(number: Float32, address: Int64, row: Int32) -> Float32:
    if address != 0:
        number = tensor_at(Float32, address, row + 1)[row]
    return number


@cute.jit
def filters_of(options: Options, row: Int32, vocabulary: Int32) -> Filters:
    temperature = entry(options.temperature, options.temperatures, row)
    top_p = entry(options.top_p, options.top_ps, row)
    min_p = entry(options.min_p, options.min_ps, row)
    uniform = tensor_at(Float32, options.uniforms, row + 1)[row]
    k = Int64(options.k)
    if options.k_bytes == 4:
        k = Int64(tensor_at(Int32, options.ks, row + 1)[row])
    if options.k_bytes == 8:
        k = tensor_at(Int64, options.ks, row + 1)[row]

    scale, count = Float32(1), Int32(1)  # greedy
    if temperature > 0:
        scale = cutlass.min(Float32(LOG2_E) / temperature, Float32(LARGEST_SCALE))
        count = Int32(k) if (k > 0) & (k < vocabulary) else Int32(0)
    least = Float32(NO_LOGIT)
    if min_p > 0:
        least = cute.math.log2(cutlass.min(min_p, Float32(1)))
    top_p = cute.arch.fmax(top_p, 0.0) if top_p < 1 else Float32(1)
    return Filters(scale, count, top_p, least, cutlass.min(cute.arch.fmax(uniform, 0.0), 1.0))


@cute.jit
def k_given(best: Float32, filters: Filters) -> Int32:
    """The first +inf wins, which is a top-1."""
    return Int32(1) if best == math.inf else filters.k


@cute.jit
def exponent_of(logit: Float32, best: Float32, filters: Filters) -> Float32:
    return Float32(0) if logit == best else (logit - best) * filters.scale


@cute.jit
def share_of(exponent: Float32) -> Float32:
    """A probability over the best token's. A NaN, or one too small to weigh, has none."""
    share = cute.math.exp2(exponent, fastmath=True)
    return share if exponent >= -WEIGHT_BITS else Float32(0)


def weight_of(exponent: Float32) -> Int64:
    return Int64(share_of(exponent) * float(2**WEIGHT_BITS))


@cute.jit
def nucleus_of(total: Int64, filters: Filters) -> Int64:
    """The mass that a prefix must reach to satisfy top-p."""
    mass = total
    if filters.top_p < 1:
        wanted = Float64(filters.top_p) * Float64(TOP_P_SLACK) * Float64(total)
        mass = Int64(wanted)
        if (Float64(mass) < wanted) | (mass == 0):
            mass += 1
    return mass


def target_of(kept: Int64, filters: Filters) -> Int64:
    """The first token whose prefix reaches this mass is the one drawn."""
    return cutlass.min(Int64(Float64(filters.uniform) * Float64(kept)) + 1, kept)


class Packing(NamedTuple):
    """A logit and its column as one integer, which is greater for the token that comes first.

    It has no bit to spare, so that a search by its digits ends soon.
    """

    unused: int
    column_bits: Int32


def packing_for(dtype: str, vocabulary: Int32) -> Packing:
    return Packing(UNUSED_BITS[dtype], highest_bit(vocabulary) + 1)


def packed(logit: Float32, column: Int32, packing: Packing) -> Int64:
    """Column 0 gives a logit's greatest packed key, and column -1 its least."""
    bits = logit.bitcast(Int32)
    sign, magnitude = bits >> 31, (bits & 0x7FFFFFFF) >> packing.unused
    key = Int64((magnitude ^ sign) - sign) << Int64(packing.column_bits)
    return key | Int64(column_in(column, packing))


def column_in(key: Int64 | Int32, packing: Packing) -> Int32:
    return ~Int32(key) & ((1 << packing.column_bits) - 1)


def logit_in(key: Int64, packing: Packing) -> Float32:
    signed = Int32(key >> Int64(packing.column_bits))
    sign = signed >> 31
    return ((((signed ^ sign) - sign) << packing.unused) | (sign << 31)).bitcast(Float32)
