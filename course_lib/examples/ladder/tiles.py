"""What every rung shares: its sizes, its shared memory, and how it reads and writes a row."""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk import cute_helpers
from course_lib.topk.cute_helpers import index_in, key_of, pack
from course_lib.topk.formats import FP32, Order

WARP = 32
THREADS = 128
WARPS = THREADS // WARP
VECTOR = 4  # Scores in one 16-byte load.
TILE = THREADS * 8 * VECTOR  # Scores that a block holds in registers at once.
CAPACITY = 512  # Survivors that there is room for.
BINS = THREADS
LARGEST = Order(FP32, largest=True)
PADDING = LARGEST.last_score  # The bits of minus infinity. Its column is past the end, so it loses.


class Shared(NamedTuple):
    """A block's shared memory."""

    board: cute.Tensor  # A slot for each thread, and one more.
    histogram: cute.Tensor  # Of the threads' maxima.
    kept: cute.Tensor  # One counter: how many have survived, with or without room.
    survivors: cute.Tensor  # Candidates, in no order.
    counts: cute.Tensor  # The histogram of the survivors.
    starts: cute.Tensor  # Where each of its bins begins in `binned`.
    binned: cute.Tensor  # The survivors again, bin by bin.


def thread() -> Int32:
    return Int32(cute.arch.thread_idx()[0])


@cute.jit
def allocate() -> Shared:
    """The counters are zero after the next barrier. The rest starts as rubbish."""
    memory = cutlass.memory.SmemAllocator()
    board = memory.allocate_tensor(Int32, THREADS + 1, byte_alignment=16)
    histogram = memory.allocate_tensor(Int32, BINS, byte_alignment=16)
    kept = memory.allocate_tensor(Int32, 1)
    survivors = memory.allocate_tensor(Int64, CAPACITY, byte_alignment=16)
    counts = memory.allocate_tensor(Int32, BINS, byte_alignment=16)
    starts = memory.allocate_tensor(Int32, BINS, byte_alignment=16)
    binned = memory.allocate_tensor(Int64, CAPACITY, byte_alignment=16)
    histogram[thread()] = 0
    counts[thread()] = 0
    if thread() == 0:
        kept[0] = 0
    return Shared(board, histogram, kept, survivors, counts, starts, binned)


def require(x: cute.Tensor, k: int, longest: int = 2**30) -> None:
    """Refuse, while compiling, what these kernels cannot take."""
    n = x.shape[1]
    if x.element_type is not cutlass.Float32 or x.stride[1] != 1:
        raise ValueError("the rows must be float32, with stride 1")
    if n % VECTOR or x.stride[0] % VECTOR or x.iterator.alignment < 16:
        raise ValueError("every row must be whole, aligned vectors of 4 scores")
    if n > longest:
        raise ValueError(f"this rung takes rows of at most {longest:,} scores, not {n:,}")
    if not 1 <= k <= min(n, THREADS):
        raise ValueError(f"k must be from 1 to {min(n, THREADS)}, not {k}")


def tile_layout(vectors: int) -> cute.Layout:
    """(thread, (score in a vector, which vector)) -> column, for `vectors` vectors a thread."""
    shape = (THREADS, (VECTOR, vectors))
    return cute.make_layout(shape, stride=(VECTOR, (1, VECTOR * THREADS)))


def tile_for(n: int) -> cute.Layout:
    """The smallest tile that holds a row of `n`."""
    return tile_layout(-(-n // (THREADS * VECTOR)))


def column_of(value: Int32 | int, tile: cute.Layout, start: Int32 | int) -> Int32:
    """Where this thread's value number `value` lies, in a tile that begins at column `start`."""
    return Int32(start + tile((thread(), value)))


def load_tile(row: cute.Tensor, tile: cute.Layout, start: Int32 | int) -> list[Int32]:
    """The bits of this thread's scores. Past the row's end they are `PADDING`."""
    words = []
    for value in range(0, cute.size(tile, mode=[1]), VECTOR):
        column = column_of(value, tile, start)
        address = row.iterator.toint() + Int64(column) * 4
        words += cute_helpers.load_vector(address, column < cute.size(row), PADDING)
    return words


@cute.jit
def candidate_at(row: cute.Tensor, column: Int32) -> Int64:
    """Read one score, and pack its key with its column."""
    bits = Int32(PADDING)
    if column < cute.size(row):
        bits = row[column].bitcast(Int32)
    return pack(key_of(bits, LARGEST), column)


class Answer(NamedTuple):
    """One row of the input, and where its k values and k indices go."""

    row: cute.Tensor
    values: cute.Tensor
    indices: cute.Tensor


def answer_for(number: Int32, x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor) -> Answer:
    return Answer(x[number, None], values[number, None], indices[number, None])


@cute.jit
def write(answer: Answer, place: Int32, candidate: Int64) -> None:
    """Give `candidate` this place, if it is among the first k. Its value keeps the input's bits."""
    row, values, indices = answer
    if place < cute.size(values):
        values[place] = row[index_in(candidate)]
        indices[place] = Int64(index_in(candidate))
