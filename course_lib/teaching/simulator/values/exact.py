"""Arithmetic with one rounding only, where plain float64 would round twice.

The way to round once is to keep what a sum loses. `two_sum` returns the rounded sum and its error.
`round_to_odd` folds that error into the last bit, and a second rounding, to at least two bits
fewer, then gives what a single one would have given.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from .formats import Array


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """`a + b` rounded, and exactly what the rounding lost (Knuth)."""
    total = a + b
    part_of_b = total - a
    return total, (a - (total - part_of_b)) + (b - part_of_b)


def two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """`a * b` rounded, and exactly what it lost, if nothing overflows or underflows (Dekker)."""

    def halves(x: Array) -> tuple[Array, Array]:
        scaled = x * (2.0**27 + 1)
        high = scaled - (scaled - x)
        return high, x - high

    (a_high, a_low), (b_high, b_low), product = halves(a), halves(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def round_to_odd(nearest: Array, error: Array) -> Array:
    """Of the two float64 around an inexact `nearest + error`, the one whose last bit is 1."""
    move = (np.abs(error) > 0) & (nearest.view(np.uint64) & 1 == 0)
    return np.where(move, np.nextafter(nearest, error * np.inf), nearest)


def redirect(nearest: Array, error: Array, rounding: str) -> Array:
    """From the nearest float64 to the one that `rounding` asks for. Only `error`'s sign counts."""
    if rounding == "rn":
        return nearest
    target = {"rz": 0.0, "rm": -np.inf, "rp": np.inf}[rounding]
    move = np.sign(error) == np.where(nearest == target, 0.5, np.where(nearest < target, 1, -1))
    return np.where(move, np.nextafter(nearest, target), nearest)


def wide_sum(a: Array, b: Array, rounding: str) -> Array:
    """`a + b` as a float64 that can be rounded again, to a narrower format."""
    a, b = a.astype(np.float64, copy=False), b.astype(np.float64, copy=False)
    if rounding == "rm":  # only when rounding down is x - x a negative zero
        return -round_to_odd(*two_sum(-a, -b))
    return round_to_odd(*two_sum(a, b))


def single_fma(a: Array, b: Array, c: Array) -> Array:
    """The sum for `fma.rn.f32`. That is the commonest instruction, so try the quick way first.

    The product is exact in float64. The sum's two roundings can go wrong only if the first lands
    on a tie of the second, which is a number that float32 cannot hold and that ends in 28 zeros.
    """
    product = np.multiply(a, b, dtype=np.float64)
    total = product + c
    if np.count_nonzero((total.view(np.uint64) << 36 == 0) & (total.astype(np.float32) != total)):
        return wide_sum(product, c, "rn")
    return total


def double_fma(a: Array, b: Array, c: Array, rounding: str) -> Array:
    """`a * b + c` in float64, by Boldo and Melquiond's method wherever that holds."""
    a, b, c = np.broadcast_arrays(a, b, c)
    product, low = two_product(a, b)
    total, error = two_sum(c, product)
    fused = total + round_to_odd(*two_sum(error, low))

    plain = -(-product - c) if rounding == "rm" else product + c
    finite = np.isfinite(a) & np.isfinite(b)
    plain = np.where(finite & np.isinf(c), c, plain)  # even if the product overflows
    trivial = ~finite | ~np.isfinite(c) | (a == 0) | (b == 0)
    safe = np.isfinite(fused) & (np.abs(product) > 2.0**-900) & (rounding == "rn")
    result = np.where(trivial, plain, fused)
    hard = ~trivial & ~safe
    result[hard] = by_fractions(lambda x, y, z: x * y + z, rounding, a[hard], b[hard], c[hard])
    return result


def by_fractions(function: Callable[..., Fraction], rounding: str, *operands: Array) -> Array:
    """A function of finite float64, worked out exactly and rounded. Slow, and seldom needed."""
    nearest, errors = [], []
    for numbers in zip(*(operand.tolist() for operand in operands), strict=True):
        value = function(*map(Fraction, numbers))
        try:
            near = float(value) if value else -0.0 if rounding == "rm" else 0.0
        except OverflowError:
            near = math.inf if value > 0 else -math.inf
        nearest.append(near)
        errors.append((value > near) - (value < near))
    return redirect(np.array(nearest), np.array(errors), rounding)


def double_quotient(a: Array, b: Array, rounding: str) -> Array:
    result = a / b
    if rounding != "rn":
        a, b = np.broadcast_arrays(a, b)
        hard = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
        result[hard] = by_fractions(lambda x, y: x / y, rounding, a[hard], b[hard])
    return result


def double_root(a: Array, rounding: str) -> Array:
    root = np.sqrt(a)
    if rounding == "rn":
        return root
    # The root is too small if its square is. Scaling by a power of two keeps the square in range.
    fraction, exponent = np.frexp(root)
    square, low = two_product(fraction, fraction)
    return redirect(root, np.ldexp(a, -2 * exponent) - square - low, rounding)
