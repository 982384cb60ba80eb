"""A pass over a row, by its team. Each block keeps as much of its share in shared memory as fits.

A thread reads back only the vectors that it fetched itself, so it never waits for another.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32, Uint32
from cutlass.cute.nvgpu import cpasync

from ...cute_backend.kernels.rows import Row, body_of, edge_column, load_tile
from ...cute_backend.kernels.select.team import thread_in_team
from ...cute_backend.variants import WORDS
from ...cute_helpers import highest_bit
from ...cute_helpers.threads import thread
from ...cute_helpers.words import LOW_HALVES, elements, plain, prmt
from ...integers import log2
from ..settings import Variant
from .storage import Shared
from .weights import logits_in


class Tiles(NamedTuple):
    row: Row
    count: Int32
    held: Int32  # the first so many are in shared memory
    edge: Int32  # a word with this thread's logit from outside the row's body, or -inf
    smem: Shared
    config: Variant


def tile_size(config: Variant) -> int:
    """In logits."""
    return config.team.team_threads * config.vectors * config.team.order.per_vector


@cute.jit
def fetch(row: Row, smem: Shared, config: Variant) -> Tiles:
    """Start copying all the tiles that there is room for. Past the body they hold -inf."""
    team, me, size = config.team, thread_in_team(config.team), tile_size(config)
    count = (row.body + size - 1) >> log2(size)
    held = cutlass.min(count, plain(smem.held.shape[3]))
    cp_async = cpasync.CopyG2SOp(cute.nvgpu.LoadCacheMode.GLOBAL)
    atom = cute.make_copy_atom(cp_async, Int32, num_bits_per_copy=128)
    gX = cute.zipped_divide(body_of(row, Int32), (WORDS,))  # (word, vector)
    for tile in cutlass.range(held, unroll=1):
        vectors = [
            (tile * config.vectors + v) * team.team_threads + me for v in range(config.vectors)
        ]
        inside = [vector * team.order.per_vector < row.body for vector in vectors]
        for v in cutlass.range_constexpr(config.vectors):
            if inside[v]:
                cute.copy(atom, gX[None, vectors[v]], smem.held[None, thread(), v, tile])
        if not inside[-1]:
            for v in cutlass.range_constexpr(config.vectors):
                if not inside[v]:
                    smem.held[None, thread(), v, tile].fill(team.order.last_score)
    cute.arch.cp_async_commit_group()
    edge, column = Int32(team.order.last_score), edge_column(me, row)
    if column < row.length:
        bits = Int32(row.gX[column])
        edge = bits if cutlass.const_expr(team.order.size == 4) else prmt(bits, edge, LOW_HALVES)
    return Tiles(row, count, held, edge, smem, config)


@cute.jit
def read(tile: Int32, tiles: Tiles) -> list[Int32]:
    """This thread's words of a tile."""
    team, vectors = tiles.config.team, tiles.config.vectors
    tXrX = cute.make_rmem_tensor((WORDS, vectors), Int32)
    if tile < tiles.held:
        cute.arch.cp_async_wait_group(0)
        cute.autovec_copy(tiles.smem.held[None, thread(), None, tile], tXrX)
    else:
        loaded = load_tile(tiles.row, tile, thread_in_team(team), (team.team_threads, vectors))
        for i in cutlass.range_constexpr(cute.size(tXrX)):
            tXrX[i] = loaded[i]
    return elements(tXrX)


@cute.jit
def fold(step: cutlass.Constexpr, state: Any, tiles: Tiles) -> Any:
    """`state = step(words, first, state)` for all of this thread's logits, a tile at a time.

    `first` is the column of the first of them. The held tiles come last: they may be on their way.
    """
    row, me = tiles.row, thread_in_team(tiles.config.team)
    for behind in cutlass.range(tiles.count, unroll=1):
        tile = tiles.count - 1 - behind
        first = row.head + tile * tile_size(tiles.config) + me * row.order.per_vector
        state = step(read(tile, tiles), first, state)
    if me < row.length - row.body:
        state = step([tiles.edge], edge_column(me, row), state)
    return state


@cute.jit
def _visit_marked(
    chosen: cutlass.Constexpr, visit: cutlass.Constexpr, config: Variant,
    words: list[Int32], first: Int32, state: Int32,
) -> Int32:  # fmt: skip
    order, mask = config.team.order, Int32(0)
    for logit in logits_in(words, order)[::-1]:
        mask = (mask << 1) | Int32(Uint32(chosen(logit).bitcast(Int32)) >> 31)
    while mask != 0:
        bit = highest_bit(mask)
        mask ^= Int32(1) << bit
        left = words  # Registers have no run-time index, so each bit of it picks half of them.
        for level in cutlass.range_constexpr(log2(len(words))):
            odd = (bit & (4 // order.size << level)) != 0
            left = [left[i + 1] if odd else left[i] for i in range(0, len(left), 2)]
        bits = left[0] if cutlass.const_expr(order.size == 4) else left[0] << 16 * (~bit & 1) >> 16
        vector, place = bit & -order.per_vector, bit & (order.per_vector - 1)
        visit(bits, first + vector * config.team.team_threads + place)
    return state


def visit_chosen(
    chosen: Callable[[Float32], Float32], visit: Callable[[Int32, Int32], None], tiles: Tiles
) -> None:
    """`visit(bits, column)` for the few logits for which `chosen` is negative. -inf is not one."""
    fold(partial(_visit_marked, chosen, visit, tiles.config), Int32(0), tiles)
