"""Short rows: a few lanes share a row, and each ends up with one place of its answer.

The lanes choose among tickets, in registers. If each has several vectors, they first choose the k
vectors with the best maxima, which hold all the winners, and then take a second look at those.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int16, Int32, Int64, Uint32

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import best_of
from course_lib.topk.formats import VECTOR_BYTES, Order

from . import team
from .rows import Row, answer_at, load_bits, load_vector, loose_index, row_at, write
from .tickets import HIGH_HALVES, LOW_HALVES, choose, keys_of, true_place
from .variants import WORDS, Lanes, log2


def maxima_of(vectors: list[list[Int32]], order: Order) -> list[Int32]:
    """The best score of each vector, as words: 16-bit ones in pairs."""
    words = [best_of(vector, order) for vector in vectors]
    if order.size == 4:
        return words
    return [
        best_of([hardware.permute_bytes(a, b, each) for each in (LOW_HALVES, HIGH_HALVES)], order)
        for a, b in zip(words[::2], words[1::2], strict=True)
    ]


def indices_in(row: Row, number: Int32, config: Lanes) -> list[Int32]:
    """The indices of a vector's scores. Padding must lose ties, even to the last loose scores."""
    if not config.aligned:
        number += Int32(number >= row.vectors)
    return [row.head + number * config.order.per_vector + i for i in range(config.order.per_vector)]


@cute.jit
def load_or_pad(row: Row, index: Int32, order: cutlass.Constexpr[Order]) -> Int32:
    bits = Int32(order.last_score)
    if index < row.length:
        bits = load_bits(row, index, order)
    return bits


def load_loose(row: Row, seat: Int32, config: Lanes) -> tuple[list[Int32], list[Int32]]:
    """This lane's share of the scores before and after the vectors, as words, and their indices."""
    if config.aligned:
        return [], []
    order = config.order
    most = order.per_vector * (2 if config.vectors else 1)
    count = max(most // config.lanes, 4 // order.size)  # enough to fill a word
    numbers = [seat + i * config.lanes for i in range(count)]
    indices = [loose_index(row, number, order) for number in numbers]
    words = [load_or_pad(row, index, order) for index in indices]
    if order.size == 2:
        pairs = zip(words[::2], words[1::2], strict=True)
        words = [hardware.permute_bytes(low, high, LOW_HALVES) for low, high in pairs]
    return words, indices


@cute.jit
def score_at(index: Int32, row: Row, kept: cute.Tensor, config: cutlass.Constexpr[Lanes]) -> Int32:
    """A winner's own bits. Only a loose score is missing from the copy in shared memory."""
    bits, inside = Int32(0), index - row.head
    if (Uint32(inside) < Uint32(row.vectors * config.order.per_vector)) | config.aligned:
        bits = Int32(kept[inside])
    else:
        bits = load_or_pad(row, index, config.order)
    return bits


def copy_of_row(first_thread: Int32, config: Lanes) -> tuple[cute.Tensor, cute.Tensor]:
    """Shared memory for a row's vectors: word by word, and score by score.

    While other warps are loading, a second read of global memory is slow even if it hits in L1.
    """
    start, vectors = first_thread * config.room * VECTOR_BYTES, config.lanes * config.room
    score = Int32 if config.order.size == 4 else Int16
    return (
        hardware.shared_array(Int32, start, vectors * WORDS),
        hardware.shared_array(score, start, vectors * config.order.per_vector),
    )


@cute.kernel
def sort_rows(
    scores: Int64,
    values: Int64,
    indices: Int64,
    rows: Int32,
    stride: Int64,
    length: Int32,
    k: Int32,
    config: cutlass.Constexpr[Lanes],
) -> None:
    order, lanes = config.order, config.lanes
    seat, rows_a_block = team.thread() & (lanes - 1), cute.arch.block_dim()[0] >> log2(lanes)
    number = cute.arch.block_idx()[0] * rows_a_block + (team.thread() >> log2(lanes))
    row = row_at(scores, stride, cutlass.min(number, rows - 1), length, order)
    if cutlass.const_expr(config.aligned):
        row = Row(row.address, length, Int32(0), length >> log2(order.per_vector), row.spare)
    answer = answer_at(values, indices, number, k, order)
    kept_words, kept_scores = copy_of_row(team.thread() - seat, config)
    team.start_dependent(config.dependent, row.address | answer.values | answer.indices)

    mine = [seat + v * lanes for v in range(config.vectors)]
    vectors = [load_vector(row, vector, order) for vector in mine]
    loose_words, loose_indices = load_loose(row, seat, config)
    for v in cutlass.range_constexpr(config.vectors):
        for w in cutlass.range_constexpr(WORDS):
            kept_words[WORDS * mine[v] + w] = vectors[v][w]
    hardware.sync_warp()

    if cutlass.const_expr(config.maxima_first):  # trade this lane's vectors for one of the best
        chosen, _ = choose(maxima_of(vectors, order), mine, lanes * config.vectors - 1, k, config)
        mine, vectors = [chosen], [[kept_words[WORDS * chosen + w] for w in range(WORDS)]]
    words = [word for vector in vectors for word in vector] + loose_words
    numbers = [index for vector in mine for index in indices_in(row, vector, config)]
    index, muddled = choose(words, numbers + loose_indices, config.mask, k, config)

    bits, place = score_at(index, row, kept_scores, config), seat
    if cutlass.const_expr(order.size == 4):  # noqa: SIM102
        if hardware.ballot(muddled) != 0:
            place = true_place(keys_of(bits, order), k, lanes)
    if (seat < k) & (number < rows):
        write(answer, place, bits, index, order)


@cute.jit
def launch(
    scores: Int64,
    values: Int64,
    indices: Int64,
    rows: Int32,
    stride: Int64,
    length: Int32,
    k: Int32,
    threads: Int32,
    stream: CUstream,
    config: cutlass.Constexpr[Lanes],
) -> None:
    sort_rows(scores, values, indices, rows, stride, length, k, config).launch(
        grid=[(rows - 1) // (threads // config.lanes) + 1, 1, 1],
        block=[threads, 1, 1],
        smem=threads * config.room * VECTOR_BYTES,
        max_number_threads=[512, 1, 1],
        min_blocks_per_mp=2,  # up to 64 registers, so that all of a lane's loads go out at once
        preferred_smem_carveout=60,  # per cent: room for 1,024 threads' vectors
        use_pdl=config.dependent,
        stream=stream,
    )
