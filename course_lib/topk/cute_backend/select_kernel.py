"""Bound, filter, finish: the kernel for every row that is not very short."""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Int32, Int64

from . import cluster, retry, slices, team
from .counting import sort_into_bins
from .few import finish_few
from .finish import take_ties, write_ranked
from .passes import bound_and_filter, first_aim
from .rows import Answer, Ceiling, Row, answer_at, row_at
from .survivors import Found, window_of
from .tiles import Tiles, deal
from .variants import Select

WRITTEN = -1  # in place of a number of survivors: they are already in the answer


@cute.jit
def prove(
    found: Found, answer: Answer, row: Row, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> tuple[Boolean, Int32]:
    """Sort what was `found` into bins. Says if the counts prove it the answer, and its size."""
    k, inside, done = answer.k, found.total, Boolean(False)
    if (inside <= shared.capacity) & ((inside >= k) | found.tied):
        inside = sort_into_bins(found.total, row, window_of(found, config.bins), shared, config, k)
        done = inside >= k
        if found.tied & ~done:
            done = take_ties(answer, inside, found.low - 1, row, shared, config)
        if ~done:
            cluster.await_share(shared, config)
    return done, inside


@cute.jit
def prove_quickly(
    found: Found, answer: Answer, row: Row, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> tuple[Boolean, Int32]:
    """`prove`, or the short cut for a cluster with few survivors, which writes them too."""
    done, inside = Boolean(False), found.total
    if cutlass.const_expr(config.blocks == 1):
        done, inside = prove(found, answer, row, shared, config)
    elif (inside >= answer.k) & (inside <= config.few) & ~found.tied:
        inside = finish_few(found, answer, row, shared, config)
        if inside >= answer.k:
            done, inside = Boolean(True), Int32(WRITTEN)
    else:
        done, inside = prove(found, answer, row, shared, config)
    return done, inside


@cute.jit
def select_row(
    row: Row,
    tiles: Tiles,
    rank: Int32,
    answer: Answer,
    ordered: Boolean,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> None:
    """Bound, filter and finish, until the answer is proved. Nearly every row needs one attempt."""
    aim, found = first_aim(rank), Found(Int32(0), Int32(0), Int32(0), Boolean(False))
    done, inside, failed = Boolean(False), Int32(0), Boolean(config.head_start)
    if cutlass.const_expr(config.head_start):
        found = bound_and_filter(aim, tiles, row, shared, config, in_a_loop=False)
        done, inside = prove_quickly(found, answer, row, shared, config)

    prove_again = prove if cutlass.const_expr(config.head_start) else prove_quickly
    while not done:
        if failed:
            aim = retry.next_aim(aim, found, inside, answer.k, tiles, row, shared, config)
        found = bound_and_filter(aim, tiles, row, shared, config)
        done, inside = prove_again(found, answer, row, shared, config)
        failed = Boolean(True)

    if (inside != WRITTEN) | (config.blocks == 1):
        write_ranked(answer, ordered, inside, row, window_of(found, config.bins), shared, config)


@cute.jit
def select_slices(
    row: Row,
    tiles: Tiles,
    rank: Int32,
    answer: Answer,
    size: Int32,
    ordered: Boolean,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> None:
    """Take the winners `size` at a time. One rank serves all slices: they fill as many groups."""
    ceiling = slices.open_ceiling(config.order)
    for first in cutlass.range(0, answer.k, size, unroll=1):
        part = slices.slice_of(answer, first, size, config.order)
        rest = Row(*row[:-1], Ceiling(ceiling, first))
        select_row(rest, tiles, rank, part, ordered, shared, config)
        if first + size < answer.k:
            ceiling = slices.last_winner(part, row, shared, config)


@cute.kernel
def select_rows(
    scores: Int64,
    groups: Int64,
    values: Int64,
    indices: Int64,
    rows: Int32,
    stride: Int64,
    length: Int32,
    k: Int32,
    slice_size: Int32,
    ordered: Int32,
    tile_count: Int32,
    rank: Int32,
    capacity: Int32,
    config: cutlass.Constexpr[Select],
) -> None:
    number = team.number(config)
    row = row_at(scores, stride, number, length, config.order, config.alignment)
    answer = answer_at(values, indices, number, k, config.order)
    tiles = deal(tile_count, groups + Int64(number) * Int64(k) * 8, k * Int32(groups != 0), config)
    shared = team.carve(config, capacity)
    cluster.open_mailboxes(shared, config)
    team.start_dependent(config.dependent)
    if (number < rows) | (config.teams == 1):
        if cutlass.const_expr(config.sliced):
            select_slices(row, tiles, rank, answer, slice_size, ordered != 0, shared, config)
        else:
            select_row(row, tiles, rank, answer, ordered != 0, shared, config)


@cute.jit
def launch(
    scores: Int64,
    groups: Int64,
    values: Int64,
    indices: Int64,
    rows: Int32,
    stride: Int64,
    length: Int32,
    k: Int32,
    slice_size: Int32,
    ordered: Int32,
    tile_count: Int32,
    rank: Int32,
    capacity: Int32,
    stream: CUstream,
    config: cutlass.Constexpr[Select],
) -> None:
    select_rows(
        scores, groups, values, indices, rows, stride, length, k, slice_size, ordered,
        tile_count, rank, capacity, config,
    ).launch(
        grid=[cute.ceil_div(rows, config.teams) * config.blocks, 1, 1],
        block=[config.threads, config.teams, 1],
        cluster=[config.blocks, 1, 1] if cutlass.const_expr(config.blocks > 1) else None,
        smem=config.teams * team.shared_bytes(config, capacity),
        min_blocks_per_mp=1024 // (config.threads * config.teams),  # so at most 64 registers
        preferred_smem_carveout=100,  # per cent: the tiles bypass L1
        use_pdl=config.dependent,
        stream=stream,
    )  # fmt: skip
