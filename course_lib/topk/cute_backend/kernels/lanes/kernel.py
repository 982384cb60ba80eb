"""Short rows: a few lanes share a row, and each ends up with one place of its answer.

The lanes choose among packed keys, in registers. If each has several vectors, they first choose
the k vectors with the best maxima, which hold all the winners, and then look only at those.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64, Uint32

from ....cute_helpers import ballot
from ....cute_helpers.keys import best_of
from ....cute_helpers.threads import thread, wait_for_input
from ....cute_helpers.words import HIGH_HALVES, LOW_HALVES, elements, prmt
from ....formats import VECTOR_BYTES
from ....integers import log2
from ...variants import WORDS, Lanes
from ..rows import Row, answer_of, edge_column, load_tile, matrix, row_of, score_type, write
from ..varlen import Windows, index_type, scores_of, windows_at, write_padding
from .packed import choose, keys_of, true_place


def vector_maxima(tXrX: cute.Tensor, config: Lanes) -> list[Int32]:
    """The best score of each vector, as words: 16-bit ones in pairs."""
    order = config.order
    words = [best_of(elements(tXrX[None, v]), order) for v in range(config.vectors)]
    if order.size == 4:
        return words
    pairs = zip(words[::2], words[1::2], strict=True)
    return [best_of([prmt(a, b, LOW_HALVES), prmt(a, b, HIGH_HALVES)], order) for a, b in pairs]


def columns_of(vector: Int32, row: Row, config: Lanes) -> list[Int32]:
    """The columns of a vector's scores. Padding must lose ties, even to the last edge scores."""
    size = config.order.per_vector
    if not config.aligned:
        vector += Int32(vector * size >= row.body)
    return [row.head + vector * size + i for i in range(size)]


@cute.jit
def load_or_pad(row: Row, column: Int32) -> Int32:
    return Int32(row.gX[column]) if column < row.length else Int32(row.order.last_score)


def load_edges(row: Row, place: Int32, config: Lanes) -> tuple[list[Int32], list[Int32]]:
    """This lane's share of the scores before and after the body, as words, and their columns."""
    order = config.order
    most = order.per_vector * (2 if config.vectors else 1)
    count = max(most // config.lanes, 4 // order.size)  # enough to fill a word
    numbers = [] if config.aligned else [place + i * config.lanes for i in range(count)]
    columns = [edge_column(number, row) for number in numbers]
    words = [load_or_pad(row, column) for column in columns]
    if order.size == 2:
        words = [prmt(a, b, LOW_HALVES) for a, b in zip(words[::2], words[1::2], strict=True)]
    return words, columns


@cute.jit
def score_at(column: Int32, row: Row, sX: cute.Tensor, config: Lanes) -> Int32:
    """A winner's own bits. Only the edge scores are missing from `sX`."""
    scores, place = cute.recast_ptr(sX.iterator, dtype=row.gX.element_type), column - row.head
    in_body = (Uint32(place) < Uint32(row.body)) | config.aligned
    return Int32(scores[place]) if in_body else load_or_pad(row, column)


@cute.kernel
def sort_rows(
    mX: cute.Tensor, windows: Windows | None, mValues: cute.Tensor, mIndices: cute.Tensor,
    config: cutlass.Constexpr[Lanes],
) -> None:  # fmt: skip
    wait_for_input(config.dependent)
    order, lanes, held, rows = config.order, config.lanes, max(1, config.vectors), mX.shape[0]
    place, row_in_block = thread() & (lanes - 1), thread() >> log2(lanes)
    rows_a_block = cute.arch.block_dim()[0] >> log2(lanes)
    number = cute.arch.block_idx()[0] * rows_a_block + row_in_block
    alignment = None if cutlass.const_expr(config.aligned) else VECTOR_BYTES
    row = row_of(scores_of(mX, windows, cutlass.min(number, rows - 1)), order, alignment)
    answer = answer_of(mValues, mIndices, number)
    # While other warps are loading, a second read of global memory is slow even if it hits in L1.
    start = cute.arch.get_dyn_smem(Int32, VECTOR_BYTES)
    sX = cute.make_tensor(start, (WORDS, (lanes, held), rows_a_block))[None, None, row_in_block]

    tXrX = load_tile(row, Int32(0), place, (lanes, held))
    edge_words, edge_columns = load_edges(row, place, config)
    cute.autovec_copy(tXrX, sX[None, (place, None)])
    cute.arch.sync_warp()

    vectors = [place + v * lanes for v in range(config.vectors)]
    words = elements(tXrX)[: WORDS * config.vectors]
    if cutlass.const_expr(config.maxima_first):  # trade this lane's vectors for one of the best
        mask = lanes * config.vectors - 1
        vector, _ = choose(vector_maxima(tXrX, config), vectors, mask, answer.k, config)
        words, vectors = elements(cute.coalesce(sX, target_profile=(1, 1))[None, vector]), [vector]
    columns = [column for vector in vectors for column in columns_of(vector, row, config)]
    words, columns = words + edge_words, columns + edge_columns
    room = lanes * held * order.per_vector * (2 - config.aligned)  # edges need a bit
    column, in_doubt = choose(words, columns, room - 1, answer.k, config)

    bits, rank = score_at(column, row, sX, config), place
    if cutlass.const_expr(order.size == 4):  # noqa: SIM102 (settled at compile time)
        if ballot(in_doubt) != 0:
            rank = true_place(keys_of(bits, order), answer.k, lanes)
    if (place < answer.k) & (number < rows):
        if (column < row.length) | (config.varlen is None):
            write(answer, rank, bits, column)
        else:
            write_padding(answer, rank, order)


@cute.jit
def launch(
    scores: Int64, starts: Int64, lengths: Int64, values: Int64, indices: Int64,  # addresses
    rows: Int32, row_stride: Int64, length: Int32, k: Int32,
    threads: Int32, stream: CUstream, config: cutlass.Constexpr[Lanes],
) -> None:  # fmt: skip
    dtype = score_type(config.order)
    mX = matrix(dtype, scores, (rows, length), row_stride)
    mValues = matrix(dtype, values, (rows, k))
    mIndices = matrix(index_type(config.varlen), indices, (rows, k))
    sort_rows(mX, windows_at(starts, lengths, config.varlen), mValues, mIndices, config).launch(
        grid=[cute.ceil_div(rows, threads // config.lanes), 1, 1],
        block=[threads, 1, 1],
        smem=threads * max(1, config.vectors) * VECTOR_BYTES,
        max_number_threads=[512, 1, 1],
        min_blocks_per_mp=2,  # up to 64 registers, so that all of a lane's loads go out at once
        preferred_smem_carveout=60,  # per cent: room for 1,024 threads' vectors
        use_pdl=config.dependent,
        stream=stream,
    )
