"""Bound, filter, finish: the kernel for every row that is not very short."""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Int32, Int64

from . import cluster, retry, slices, team
from .bound import find_bound
from .counting import clear_counts, sort_into_bins
from .few import finish_few
from .finish import take_ties, write_ranked
from .keys import floor_of, pack
from .rows import Answer, Ceiling, Row, answer_at, row_at
from .survivors import Found, keep_survivors, pool, start_pass
from .tiles import Tiles, deal
from .variants import Select
from .windows import Window, window


@cute.jit
def bound_and_filter(
    rank: Int32,
    tiles: Tiles,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
    at_hand: Boolean | bool = False,
) -> Found:
    """Read the row once, and keep what reaches the `rank`-th best maximum of its first tile.

    A `rank` of 0 is for a row so short that every number may as well survive.
    """
    words = start_pass(tiles, row, shared, config, at_hand)
    least_number = 1 - config.order.format.infinity  # so that padding never survives
    bound, tied = Int32(least_number), Boolean(True)
    if rank > 0:
        bound, tied = find_bound(words, rank, shared, config)
        bound = cutlass.max(bound, least_number)
    else:
        team.sync_block(config)
    span = Window(floor_of(bound), Int64(0), Int32(0))
    keep_survivors(words, tiles, row, span, False, shared, config)
    clear_counts(shared)
    return pool(bound, tied, shared, config)


@cute.jit
def finish(
    found: Found,
    answer: Answer,
    ordered: Boolean,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> tuple[Boolean, Int32]:
    """Write the answer, if the counts prove that it was `found`. Also says how many were inside."""
    k, inside, done = answer.k, found.total, Boolean(False)
    if (found.total <= shared.capacity) & ((inside >= k) | found.tied):
        best = pack(cutlass.max(found.best, found.low), 0)
        span = window(floor_of(found.low), best, config.bins)
        inside = sort_into_bins(found.total, row, span, shared, config, k)
        done = inside >= k
        if found.tied & ~done:
            done = take_ties(answer, inside, found.low - 1, row, shared, config)
        if done:
            write_ranked(answer, ordered, inside, row, span, shared, config)
        else:
            cluster.await_share(shared, config)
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
    """Nearly every row is done before the loop."""
    k, done, inside, humbled = answer.k, Boolean(False), Int32(0), Boolean(False)
    found = bound_and_filter(rank, tiles, row, shared, config)
    if cutlass.const_expr(config.blocks == 1):
        done, inside = finish(found, answer, ordered, row, shared, config)
    elif (found.total >= k) & (found.total <= config.few) & ~found.tied:
        inside = finish_few(found, answer, row, shared, config)
        done = inside >= k
    else:
        done, inside = finish(found, answer, ordered, row, shared, config)

    while not done:
        if (found.total <= shared.capacity) & ~found.tied & (rank < k):
            # The bound was too bold. Try a humbler one, and then the one that is certain.
            rank = cutlass.min(rank * (k + (k >> 3) + 32) // (inside + 1) + 1, k)
            if humbled:
                rank = k
            cluster.start_over(shared, config)
            at_hand = (tiles.count == 1) & (found.total < k)  # no sort has taken the tile's place
            found = bound_and_filter(rank, tiles, row, shared, config, at_hand)
            humbled = Boolean(True)
        else:
            found = retry.search(found, k, tiles, row, shared, config)
        done, inside = finish(found, answer, ordered, row, shared, config)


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
