"""What the rules do on the host for a known length, done on the device for a row's own."""

import types

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

from ....cute_helpers.instructions import prefetch_line
from ....integers import log2
from ... import estimate
from ...tuning import DEEPEST_SHARE, SPARE_SURVIVORS
from ...variants import LINE_BYTES, Select, SelectTuning
from ..rows import Answer, Row
from ..varlen import write_padding
from .team import thread_in_team

FAST_MATH = types.SimpleNamespace(
    log=lambda x: cute.math.log(x, fastmath=True),
    exp=lambda x: cute.math.exp(x, fastmath=True),
    sqrt=lambda x: cute.math.sqrt(x, fastmath=True),
)


def tile_size(config: Select) -> int:
    return config.team_threads * config.vectors * config.order.per_vector


@cute.jit
def prefetch_start(mX: cute.Tensor, number: Int32, config: Select) -> None:
    """No load can start until the row's length has arrived, so give the memory work meanwhile.

    A cluster has bandwidth to spare. A lone block asks only for what even a short row will need,
    and for nothing if the row is long: L2 would lose most of it before its tile's turn came.
    """
    (rows, n), column = mX.shape, thread_in_team(config) * (LINE_BYTES // config.order.size)
    if cutlass.const_expr(config.blocks == 1):
        n = n >> 3 if n <= 2 * tile_size(config) else Int32(0)
    if (number < rows) & (column < n):
        prefetch_line(mX[number, None].iterator + column)


@cute.jit
def fit_answer(answer: Answer, row: Row, config: Select) -> Answer:
    """Pad the places that the row cannot fill, and return the others."""
    first = row.length + thread_in_team(config)
    for place in cutlass.range(first, answer.k, config.team_threads, unroll=1):
        write_padding(answer, place, config.order)
    return Answer(answer.values, answer.indices, cutlass.min(answer.k, row.length), answer.ordered)


@cute.jit
def fit_tuning(planned: SelectTuning, n: Int32, row: Row, k: Int32, config: Select) -> SelectTuning:
    """A second look reads k groups in any case, and a row of nearly `n` needs no change."""
    tiles, rank = planned.tiles, planned.rank
    if (row.length < n - (n >> 5)) & (not config.second_look):
        tiles, rank = tiles_and_rank(planned, row, k, config)
    return SelectTuning(planned.ordered, tiles, rank, planned.capacity, planned.slice_size)


@cute.jit
def tiles_and_rank(
    planned: SelectTuning, row: Row, k: Int32, config: Select
) -> tuple[Int32, Int32]:
    """Fewer tiles for a shorter row, and the rank to match. See `sizing.rank_and_most`."""
    tile = tile_size(config)
    tiles = cutlass.max((row.body + tile - 1) >> log2(tile), 1)
    shares, k = tiles * config.blocks, cutlass.min(k, planned.slice_size)
    rank, deepest = k, int(DEEPEST_SHARE * config.groups)
    if (shares > 1) | (k > config.groups // 2):
        wanted = k + (Int32(SPARE_SURVIVORS) if tiles > 1 else cutlass.min(k, SPARE_SURVIVORS) // 3)
        groups = config.groups * shares
        size = Float32(cutlass.max(row.length, wanted + 1, groups)) / Float32(groups)
        sample = estimate.Sample(config.groups, Float32(shares), size)
        rank = cutlass.min(k, Int32(estimate.boldest_rank(Float32(wanted), sample, FAST_MATH)))
    no_help = (row.length <= cutlass.max(2 * k, config.groups)) | (rank > deepest)
    if (row.length <= planned.capacity) & (no_help | (planned.rank == 0)):
        rank = Int32(0)
    return tiles, cutlass.min(rank, deepest)
