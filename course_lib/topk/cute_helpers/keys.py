"""Scores as integers that sort the way the contract ranks them: the greater key wins.

A float's bits are a sign and a magnitude, and magnitudes already sort as integers. So a key is
the magnitude, negated for a negative score. Both zeros get 0, and every NaN gets the one key
just past infinity's. When the smallest scores win, the key is negated once more.
"""

import functools

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from course_lib.topk.cute_helpers.instructions import on_scores
from course_lib.topk.formats import Order

LOWEST_KEY = -(2**31) + 1  # below the key of any score


@cute.jit
def key_of(bits: Int32, order: cutlass.Constexpr[Order]) -> Int32:
    """The key of one score, whose bits have been sign-extended to 32."""
    magnitude = bits & (order.sign - 1)
    key = magnitude
    if bits < 0:
        key = -magnitude
    if magnitude > order.format.infinity:
        key = Int32(order.format.infinity + 1)
    return key if cutlass.const_expr(order.largest) else -key


@cute.jit
def bits_of(key: Int32, order: cutlass.Constexpr[Order]) -> Int32:
    """A score with this key. Only a zero's sign and a NaN's payload cannot be recovered."""
    bits = key if cutlass.const_expr(order.largest) else -key
    if bits < 0:
        bits = -bits | -order.sign
    return bits


def best_of(words: list[Int32], order: Order) -> Int32:
    """A word of the winning scores: of two columns at once, if the scores are 16-bit."""
    better = "max.NaN" if order.largest else "min"  # NaN is the greatest, so `min` passes it over
    return functools.reduce(lambda a, b: on_scores(better, [a, b], order.format), words)


def best_key(words: list[Int32], order: Order) -> Int32:
    """The key of the winning score in `words`. Only the winner is converted."""
    word = best_of(words, order)
    if order.size == 2:
        word = best_of([word, word << 16], order) >> 16
    return key_of(word, order)


def pack(key: Int32, index: Int32 | int, spare: Int32 | int = 0) -> Int64:
    """A *packed key*: one integer that sorts by key, and among equal keys by lowest index.

    `spare` counts the high bits that no index of the row uses. Moving the index up into them
    spreads tied scores evenly over the gap between two keys, where a histogram tells them apart.
    """
    return (Int64(key) << 32) | Int64(Uint32(~(Int32(index) << spare)))


def floor_of(key: Int32) -> Int64:
    """The number that a packed key reaches just when its key reaches `key`."""
    return Int64(key) << 32


def key_in(candidate: Int64) -> Int32:
    """The key in a packed key."""
    return Int32(candidate >> 32)


def index_in(candidate: Int64, spare: Int32 | int = 0) -> Int32:
    """The index in a packed key."""
    return Int32(Uint32(~Int32(candidate)) >> Uint32(spare))
