"""Reading a row of scores, and writing its answer."""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import bits_of, index_in, key_in
from course_lib.topk.formats import VECTOR_BYTES, Order

from .variants import log2


class Ceiling(NamedTuple):
    """The last winner of the earlier slices, and how many they took. See slices.py."""

    candidate: Int64
    taken: Int32


class Row(NamedTuple):
    """A row is `head` loose scores, then whole aligned vectors, then a few more loose scores."""

    address: Int64
    length: Int32
    head: Int32
    vectors: Int32
    spare: Int32  # high bits that no index uses; see `keys.pack`
    ceiling: Ceiling | None = None


class Answer(NamedTuple):
    """Where one row's k values and k indices go."""

    values: Int64
    indices: Int64
    k: Int32


def row_at(
    scores: Int64,
    stride: Int64,
    number: Int32,
    length: Int32,
    order: Order,
    alignment: int = VECTOR_BYTES,
) -> Row:
    """Row `number` of a matrix whose rows start `stride` bytes apart.

    Its first vector starts on a multiple of `alignment` bytes.
    """
    address = scores + Int64(number) * stride
    head = cutlass.min((Int32(-address) & (alignment - 1)) >> log2(order.size), length)
    vectors = (length - head) >> log2(order.per_vector)
    return Row(address, length, head, vectors, spare=31 - hardware.highest_bit((length - 1) | 1))


def answer_at(values: Int64, indices: Int64, number: Int32, k: Int32, order: Order) -> Answer:
    first = Int64(number) * Int64(k)
    return Answer(values + first * order.size, indices + first * 8, k)


def still_in(candidate: Int64, row: Row) -> Boolean:
    """Whether no earlier slice has taken the candidate."""
    return Boolean(True if row.ceiling is None else candidate < row.ceiling.candidate)


def load_bits(row: Row, index: Int32, order: Order) -> Int32:
    return hardware.load(hardware.advance(row.address, index, order.size), order.size)


@cute.jit
def loose_index(row: Row, number: Int32, order: cutlass.Constexpr[Order]) -> Int32:
    """The index of a loose score, counting those before the vectors and then those after."""
    if number >= row.head:
        number += row.vectors * order.per_vector
    return number


def vector_address(row: Row, vector: Int32, order: Order) -> Int64:
    return row.address + Int64(row.head * order.size) + Int64(vector) * VECTOR_BYTES


def load_vector(row: Row, vector: Int32, order: Order, once: bool = False) -> list[Int32]:
    """The four words of the row's vector number `vector`. Past the end, they beat nothing."""
    address = vector_address(row, vector, order)
    return hardware.load_vector(address, Boolean(vector < row.vectors), order.last_score, once)


def write(answer: Answer, place: Int32, bits: Int32, index: Int32, order: Order) -> None:
    hardware.store(hardware.advance(answer.values, place, order.size), order.size, bits)
    hardware.store(hardware.advance(answer.indices, place, 8), 8, index)


@cute.jit
def write_candidate(
    answer: Answer, place: Int32, candidate: Int64, row: Row, order: cutlass.Constexpr[Order]
) -> None:
    """Write a winner. Its value is rebuilt from its key, unless the key lost some of its bits."""
    key, index = key_in(candidate), index_in(candidate, row.spare)
    bits = bits_of(key, order)
    nan = order.format.infinity + 1
    if (key == 0) | (key == (nan if cutlass.const_expr(order.largest) else -nan)):
        bits = load_bits(row, index, order)
    write(answer, place, bits, index, order)
