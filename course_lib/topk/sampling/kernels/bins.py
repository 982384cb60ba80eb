"""From a logit to its bin in the histogram of mass. The bins are even steps down from the best."""

from collections.abc import Callable
from typing import NamedTuple

import cutlass.cute as cute
from cutlass import Float32, Int32, Uint32

from ..settings import BINS, WEIGHT_BITS
from .options import Filters, fmax
from .weights import exponent_of, weight_of

ROUNDER = 1.5 * 2**23  # in a sum with this, fp32 has no bits left for a fraction
MARGIN = 1.125  # on the bound's exponent: rounding may double a weight


class BinMap(NamedTuple):
    best: Float32
    filters: Filters  # only the tokens that are likely by these have a bin
    density: Float32  # bins to a unit of logit


def reciprocal(number: Float32) -> Float32:
    return Float32(cute.arch.rcp_approx(number))


def bin_map(filters: Filters, vocabulary: Int32) -> BinMap:
    """All but `best`, which is not known yet. The bins end at a bound, so that they are narrow.

    Tokens that each weigh less than s / V of the best have less than a share s of the mass
    together. So with s = 1 - top_p, none of them is in the nucleus.
    """
    share = Float32(~filters.top_p) * 2.0**-32 * reciprocal(Float32(vocabulary))
    bound = cute.math.log2(share, fastmath=True) + (WEIGHT_BITS - MARGIN)
    least = fmax(bound, filters.least_exponent)
    density = (BINS - 2) * reciprocal(fmax(WEIGHT_BITS - least, 1.0)) * filters.scale
    return BinMap(Float32(0), filters._replace(least_exponent=least), density)


def bin_of(logit: Float32, bins: BinMap) -> Int32:
    rounded = Float32(cute.math.fma(bins.best - logit, bins.density, Float32(ROUNDER)))
    return rounded.bitcast(Int32) - Float32(ROUNDER).bitcast(Int32)


def weigh(bins: BinMap, logit: Float32) -> Uint32:
    return weight_of(exponent_of(logit, bins.best, bins.filters))


def logit_above(bin: Int32, bins: BinMap) -> Float32:
    """None in that bin, or a later one, is greater."""
    return bins.best - fmax(Float32(bin - 1), 0.0) * reciprocal(bins.density)


def logit_below(bin: Int32, bins: BinMap) -> Float32:
    """None in that bin, or an earlier one, is less."""
    return bins.best - Float32(bin + 1) * reciprocal(bins.density)


def weight_above(bin: Int32, bins: BinMap) -> Uint32:
    """None in that bin, or a later one, is heavier."""
    return weight_of(WEIGHT_BITS - Float32(bin - 1) * bins.filters.scale * reciprocal(bins.density))


def near(spans: list[tuple[Int32, Int32]], bins: BinMap) -> Callable[[Float32], Float32]:
    """A quick test, which is negative for a logit in or very near one of two spans of bins."""
    lines = []
    for first, last in spans:  # each line maps its span, and a little more, to -1 to 1
        narrowing = reciprocal(Float32(last - first) + 1.02)
        lines.append((2 * narrowing * bins.density, -narrowing * Float32(first + last)))

    def test(logit: Float32) -> Float32:
        a, b = (cute.math.abs(Float32(cute.math.fma(bins.best - logit, *line))) for line in lines)
        return Float32(cute.arch.fmin(a, b)) - 1

    return test
