"""A token's weight, and the masses that the filters ask for. `reference.py` does the same sums."""

import math
from typing import Any

import cutlass.cute as cute
from cutlass import BFloat16, Boolean, Float16, Float32, Int32, Int64, Uint32, Uint64

from ...cute_backend.kernels.rows import score_type
from ...formats import BF16, FP16, FP32, Order
from ..settings import LOG2_E, WEIGHT_BITS
from .options import ALL, Filters, fraction_of, whole

NO_LOGIT = -math.inf
FLOATS = {FP32: Float32, BF16: BFloat16, FP16: Float16}
LOW_BITS = 26  # of a mass: 32 such parts add up to less than 2^31


def logit_of(bits: Int32, order: Order) -> Float32:
    return Float32(score_type(order)(bits).bitcast(FLOATS[order.format]))


def logits_in(words: list[Int32], order: Order) -> list[Float32]:
    if order.format == BF16:  # which is the top half of fp32. The compiler would take twice as long
        return [half.bitcast(Float32) for word in words for half in (word << 16, word & -0x10000)]
    shifts = range(0, 32, 8 * order.size)
    return [logit_of(word >> shift, order) for word in words for shift in shifts]


def exponent_of(logit: Float32, best: Float32, filters: Filters) -> Float32:
    """The log2 of a token's weight."""
    return Float32(cute.math.fma(best - logit, -filters.scale, Float32(WEIGHT_BITS)))


def weight_of(exponent: Float32) -> Uint32:
    return whole(Float32(cute.math.exp2(exponent, fastmath=True)), "rni")


def is_likely(exponent: Float32, filters: Filters) -> Boolean:
    return exponent >= filters.least_exponent


def across_warp(operation: Any, mass: Int64) -> Int64:
    """`warp_sum` or `exclusive_scan` of masses: in two parts, because those take 32 bits."""
    low, high = Int32(mass) & (2**LOW_BITS - 1), Int32(mass >> LOW_BITS)
    return Int64(Uint32(operation(high))) * 2**LOW_BITS + Int64(Uint32(operation(low)))


def just_past(fraction: Uint32, mass: Int64) -> Int64:
    """The least whole number that is more than `fraction` / 2^32 of the mass."""
    low, high = (Uint64(Uint32(word)) * Uint64(fraction) for word in (mass, mass >> 32))
    return Int64(high + (low >> 32)) + 1


@cute.jit
def nucleus_of(total: Int64, filters: Filters) -> Int64:
    """The mass that a prefix must reach to satisfy top-p."""
    return total if filters.top_p == Uint32(ALL) else just_past(filters.top_p, total)


def target_of(kept: Int64, uniform: Int32) -> Int64:
    """The first token whose prefix reaches this mass is the one drawn. For a whole warp."""
    return just_past(fraction_of(uniform), kept)


def logprob_of(exponent: Float32, kept: Int64) -> Float32:
    log_of_kept = cute.math.log2(Float32(kept) * 2.0**-WEIGHT_BITS, fastmath=True)
    return (exponent - WEIGHT_BITS - log_of_kept) * (1 / LOG2_E)
