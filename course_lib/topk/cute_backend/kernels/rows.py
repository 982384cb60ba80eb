"""What goes into a kernel and what comes out: a row of scores, and the place for its answer."""

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import AddressSpace, Boolean, Int16, Int32, Int64

from ...cute_helpers import bits_of, highest_bit, index_in, key_in, key_of, pack
from ...cute_helpers.words import pinned, plain
from ...formats import VECTOR_BYTES, Order
from ...integers import log2
from ..variants import WORDS


def score_type(order: Order) -> Any:
    return Int32 if order.size == 4 else Int16


def matrix(dtype: Any, address: Int64, shape: Any, row_stride: Int64 | None = None) -> cute.Tensor:
    """A tensor in global memory. Taking one from torch would end its copy-on-write sharing."""
    row_stride = Int64(shape[1]) if row_stride is None else row_stride
    pointer = cute.make_ptr(dtype, address, AddressSpace.gmem)
    return cute.make_tensor(pointer, cute.make_layout(shape, stride=(row_stride, 1)))


class Ceiling(NamedTuple):
    """The last winner of a row's earlier slices, and how many they took. See select/slices.py."""

    packed: Int64
    taken: Int32


class Row(NamedTuple):
    """A row is a *body* of whole, aligned vectors, and a few *edge* scores before and after it."""

    gX: cute.Tensor  # all of it. None for `knn`, whose scores are never stored
    order: Order
    length: Int32
    head: Int32  # the column at which the body starts
    body: Int32  # scores in the body
    spare: Int32  # high bits that no column uses; see `pack`
    ceiling: Any = None  # a `Ceiling`, if k is taken in slices


def row_of(gX: cute.Tensor, order: Order, alignment: int | None = VECTOR_BYTES) -> Row:
    """The body starts on a multiple of `alignment` bytes. None promises that it is all of `gX`."""
    length = plain(cute.size(gX))
    head, body = Int32(0), length
    if alignment is not None:
        address = pinned(gX.iterator.toint())
        gX = cute.make_tensor(cute.make_ptr(gX.element_type, address, AddressSpace.gmem), length)
        head = pinned(cutlass.min((-Int32(address) & (alignment - 1)) >> log2(order.size), length))
        body = pinned((length - head) & -order.per_vector)
    return Row(gX, order, length, head, body, spare=31 - highest_bit((length - 1) | 1))


def body_of(row: Row, dtype: Any) -> cute.Tensor:
    """The body, as scores or as words, with the alignment that 16-byte copies ask for."""
    address = (row.gX.iterator + row.head).toint()
    pointer = cute.make_ptr(dtype, address, AddressSpace.gmem, assumed_align=VECTOR_BYTES)
    return cute.make_tensor(pointer, row.body >> log2(dtype.width // row.gX.element_type.width))


@cute.jit
def edge_column(number: Int32, row: Row) -> Int32:
    """The column of an edge score, counting those before the body and then those after."""
    return number if number < row.head else number + row.body


def load_tile(row: Row, tile: Int32, lane: Int32, shape: Any, **hints: Any) -> cute.Tensor:
    """A lane's part of a tile of the body, which `shape` = (lanes, vectors for each) deals out.

    The result is (WORDS, vectors), in registers. Past the body, its scores beat nothing.
    """
    lanes, vectors = shape
    atom = cute.make_copy_atom(cute.nvgpu.CopyG2ROp(), Int32, num_bits_per_copy=128, **hints)
    load = cute.make_tiled_copy_tv(atom, cute.make_layout(lanes), cute.make_layout(WORDS))
    body, tiler = body_of(row, Int32), (lanes * vectors * WORDS,)
    gX = cute.local_tile(body, tiler, (tile,))
    cX = cute.local_tile(cute.make_identity_tensor(cute.size(body)), tiler, (tile,))
    tXgX, tXcX = load.get_slice(lane).partition_S(gX), load.get_slice(lane).partition_S(cX)
    tXrX, tXpX = cute.make_rmem_tensor_like(tXgX), cute.make_rmem_tensor((1, vectors), Boolean)
    tXrX.fill(row.order.last_score)
    for v in range(vectors):
        tXpX[v] = tXcX[0, v] < cute.size(body)
    cute.copy(load, tXgX, tXrX, pred=tXpX)
    return tXrX


def packed_key(bits: Int32, column: Int32, row: Row) -> Int64:
    """One integer that sorts as the answer does: by score, and then by lowest column."""
    return pack(key_of(bits, row.order), column, row.spare)


class Answer(NamedTuple):
    """Where one row's k values and k indices go."""

    values: cute.Tensor
    indices: cute.Tensor
    k: Int32
    ordered: Boolean | bool  # whether they must come best first


def answer_of(
    mValues: cute.Tensor, mIndices: cute.Tensor, number: Int32, ordered: Boolean | bool = True
) -> Answer:
    """Both are contiguous, so one wide multiplication finds the row in each."""
    k = plain(mValues.shape[1])
    first = Int64(number) * Int64(k)
    values, indices = (cute.make_tensor(m.iterator + first, k) for m in (mValues, mIndices))
    return Answer(values, indices, k, ordered)


def write(answer: Answer, place: Int32, bits: Int32, column: Int32) -> None:
    answer.values[place] = answer.values.element_type(bits)
    answer.indices[place] = answer.indices.element_type(column)


@cute.jit
def write_winner(answer: Answer, place: Int32, packed: Int64, row: Row) -> None:
    """Its value is rebuilt from its key, unless that lost a zero's sign or a NaN's payload."""
    order, key, column = row.order, key_in(packed), index_in(packed, row.spare)
    bits, nan = bits_of(key, order), order.format.infinity + 1
    if cutlass.const_expr(row.gX is not None):  # noqa: SIM102
        if (key == 0) | (key == (nan if cutlass.const_expr(order.largest) else -nan)):
            bits = Int32(row.gX[column])
    write(answer, place, bits, column)
