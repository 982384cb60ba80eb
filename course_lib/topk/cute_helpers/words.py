"""Arithmetic in registers. A *word* holds one fp32 score, or two 16-bit ones."""

from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.topk.cute_helpers.instructions import on_scores
from course_lib.topk.cute_helpers.keys import bits_of
from course_lib.topk.formats import Order

# Selectors for `prmt`. Each hex digit names a byte: 0 to 3 of the first word, 4 to 7 of the second.
# Adding 8 to a digit gives, in place of the byte, eight copies of its top bit.
LOW_HALVES, HIGH_HALVES = 0x5410, 0x7632
TOP_BYTES = 0x7030  # of two fp32 scores, to where two 16-bit scores have theirs
SIGNS_OF_TWO, SIGNS_OF_FOUR = 0xBB99, 0xFDB9  # 16-bit scores, spread over a half or a byte each


def plain(number: Int32) -> Int32:
    """A size or a coordinate as an ordinary integer. Theirs stay signed even under `Uint32`."""
    return Int32(number) | 0


def pinned(number: Any) -> Any:
    """The same number, out of the compiler's sight: it would work it out afresh at every use."""
    code = f"mov.b{number.width} {{$w0}}, {{$r0}};"
    return cute.arch.inline_ptx(code, write_only_types=[type(number)], read_only_args=[number])


def elements(rX: cute.Tensor) -> list[Int32]:
    return [rX[i] for i in range(cute.size(rX))]


def prmt(first: Int32, second: Int32, selector: int) -> Int32:
    return Int32(cute.arch.prmt(first, second, selector))


def sign_mask(word: Int32, order: Order) -> Int32:
    """A word with all the bits of its negative scores set, and no others."""
    return word >> 31 if order.size == 4 else prmt(word, word, SIGNS_OF_TWO)


def fma(a: Int32, b: int, c: Int32 | int, order: Order) -> Int32:
    """a * b + c for each score. A NaN result has its sign bit clear and all other bits set."""
    return on_scores("fma.rn", [a, b, c], order.format)


def margins(words: list[Int32], key: Int32, order: Order) -> list[Int32]:
    """By how much each score beats `key`. That is negative just if it falls short.

    No NaN falls short, and no infinity falls short of a key beyond it.
    """
    infinity = order.format.infinity
    key = cutlass.max(cutlass.min(key, infinity), -infinity)
    minus_bound = bits_of(-key, order._replace(largest=True))
    if order.size == 2:
        minus_bound = prmt(minus_bound, minus_bound, LOW_HALVES)
    direction = order.word(order.format.one + (0 if order.largest else order.sign))
    return [fma(word, direction, minus_bound, order) for word in words]
