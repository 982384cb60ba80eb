"""The select kernel: load, bound, filter, finish.

`select_row` takes its scores from any `Row`, and leaves its winners in any `Answer`. A kernel that
has other scores to rank, or another use for the winners, calls it in the same way.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from ....cute_helpers.threads import wait_for_input
from ...variants import Select, SelectTuning
from ..rows import Answer, Ceiling, Row, answer_of, matrix, row_of, score_type
from ..varlen import Windows, index_type, scores_of, windows_at
from . import cluster, load, slices
from .bound import find_bound
from .filter import keep_survivors
from .finish import Outcome, sort_survivors, write_ranked
from .fitting import fit_answer, fit_tuning, prefetch_start
from .retry import retry
from .storage import Shared, shared_bytes
from .survivors import SurvivorList
from .team import team_number
from .tiles import Tiles, partition


@cute.jit
def select_row(tiles: Tiles, rank: Int32, answer: Answer, smem: Shared, config: Select) -> Outcome:
    tXrX = load.first_tile(tiles, smem, config)  # all of the row, or a sample of it
    bound = find_bound(tXrX, rank, smem, config)  # a score that a little over k will reach
    survivors = keep_survivors(tXrX, bound, tiles, SurvivorList(smem), config)
    outcome = sort_survivors(survivors, answer, tiles.row, smem, config)
    outcome = retry(outcome, rank, tiles, answer, smem, config)  # if too few or too many did
    if ~outcome.written:
        write_ranked(outcome, answer, tiles.row, smem, config)
    return outcome


@cute.jit
def select(
    row: Row, groups: cute.Tensor, plan: SelectTuning, answer: Answer, smem: Shared, config: Select
) -> None:
    """`select_row`, once for each slice of k. One rank serves all: they fill as many groups."""
    tiles = partition(row, plan.tiles, groups, smem, config)
    if cutlass.const_expr(not config.sliced):
        select_row(tiles, plan.rank, answer, smem, config)
    else:
        ceiling = Int64(config.order.format.infinity + 2) << 32  # above even a NaN
        for first in cutlass.range(0, answer.k, plan.slice_size, unroll=1):
            rest = Tiles(Row(*row[:-1], Ceiling(ceiling, first)), *tiles[1:])
            part = slices.slice_of(answer, first, plan.slice_size)
            select_row(rest, plan.rank, part, smem, config)
            if first + plan.slice_size < answer.k:
                ceiling = slices.last_winner(part, row, smem, config)


@cute.kernel
def select_rows(
    mX: cute.Tensor, windows: Windows | None, mGroups: cute.Tensor,
    mValues: cute.Tensor, mIndices: cute.Tensor,
    tuning: SelectTuning, config: cutlass.Constexpr[Select],
) -> None:  # fmt: skip
    number, smem = team_number(config), Shared(config, tuning.capacity)
    cluster.open_mbarriers(smem, config)
    if cutlass.const_expr(config.varlen is not None and not config.varlen.has_starts):
        prefetch_start(mX, number, config)
    wait_for_input(config.dependent)
    if (number < mX.shape[0]) | (config.teams == 1):
        row = row_of(scores_of(mX, windows, number), config.order, config.alignment)
        answer = answer_of(mValues, mIndices, number, ordered=tuning.ordered != 0)
        if cutlass.const_expr(config.varlen is not None):
            answer = fit_answer(answer, row, config)
            tuning = fit_tuning(tuning, mX.shape[1], row, answer.k, config)
        if (row.length > 0) | (config.varlen is None):
            select(row, mGroups[number, None], tuning, answer, smem, config)
        else:
            cluster.wait_until_open(config)


@cute.jit
def launch(
    scores: Int64, starts: Int64, lengths: Int64, groups: Int64, values: Int64, indices: Int64,
    rows: Int32, row_stride: Int64, length: Int32, k: Int32,
    ordered: Int32, tiles: Int32, rank: Int32, capacity: Int32, slice_size: Int32,
    stream: CUstream, config: cutlass.Constexpr[Select],
) -> None:  # fmt: skip
    """The first six are addresses. `groups` is 0, or has each row's k for a second look."""
    dtype = score_type(config.order)
    mX = matrix(dtype, scores, (rows, length), row_stride)
    mGroups = matrix(Int64, groups, (rows, k * Int32(groups != 0)))
    mValues = matrix(dtype, values, (rows, k))
    mIndices = matrix(index_type(config.varlen), indices, (rows, k))
    windows = windows_at(starts, lengths, config.varlen)
    tuning = SelectTuning(ordered, tiles, rank, capacity, slice_size)
    select_rows(mX, windows, mGroups, mValues, mIndices, tuning, config).launch(
        grid=[cute.ceil_div(rows, config.teams) * config.blocks, 1, 1],
        block=[config.threads, config.teams, 1],
        cluster=[config.blocks, 1, 1] if cutlass.const_expr(config.blocks > 1) else None,
        smem=config.teams * shared_bytes(config, capacity),
        min_blocks_per_mp=1024 // (config.threads * config.teams),  # so at most 64 registers
        preferred_smem_carveout=100,  # per cent: the tiles bypass L1
        use_pdl=config.dependent,
        stream=stream,
    )
