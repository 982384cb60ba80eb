"""Step 1: bring a tile to shared memory with `cp.async`, and from there to registers.

A thread reads back only the vectors that it fetched itself, so it never waits for another.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32

from ....cute_helpers import LOWEST_KEY
from ....cute_helpers.instructions import prefetch_line
from ....cute_helpers.threads import lane, thread
from ....cute_helpers.words import pinned
from ...tuning import TILE_VECTORS
from ...variants import Select
from ..rows import edge_column
from . import cluster, slices
from .histogram import clear_histogram
from .storage import Shared
from .team import thread_in_team
from .tiles import Tiles, position_of, vector_of


@cute.jit
def fetch(tile: Int32, tiles: Tiles, smem: Shared, config: Select) -> None:
    """Start copying this thread's vectors. Those past the body hold the infinity that loses."""
    positions = [position_of(v, tile, tiles, config) for v in range(config.vectors)]
    for v in cutlass.range_constexpr(config.vectors):
        source = vector_of(v, tile, positions[v], tiles, config)
        if positions[v] < tiles.row.body:
            cute.copy(tiles.copy, source, tiles.tXsX[None, v])
    cute.arch.cp_async_commit_group()
    if Boolean(config.second_look) | (positions[-1] >= tiles.row.body):
        for v in cutlass.range_constexpr(config.vectors):
            if positions[v] >= tiles.row.body:
                smem.tile[None, thread(), v].fill(config.order.last_number)


@cute.jit
def prefetch(tile: Int32, tiles: Tiles, config: Select) -> None:
    """Bring a later tile as far as L2. A warp's share is 32 cache lines: one for each lane."""
    if (tile < tiles.count) & (config.vectors == TILE_VECTORS):
        v = lane() & (TILE_VECTORS - 1)
        position = position_of(v, tile, tiles, config)
        if position < tiles.row.body:
            prefetch_line(vector_of(v, tile, position, tiles, config).iterator)


def read(tile: Int32, tiles: Tiles, smem: Shared, config: Select) -> cute.Tensor:
    """Wait for the tile that was fetched. Returns this thread's (word, vector) of it."""
    cute.arch.cp_async_wait_group(0)
    tXsX = smem.tile[None, thread(), None]
    tXrX = cute.make_rmem_tensor_like(tXsX)
    cute.autovec_copy(tXsX, tXrX)
    if config.sliced:
        slices.strike_out(tXrX, tile, tiles, config)
    return tXrX


@cute.jit
def first_tile(tiles: Tiles, smem: Shared, config: Select) -> cute.Tensor:
    """Start a pass over the row. The rest of its preparation hides behind the tile's latency."""
    first = pinned(Int32(0))  # or its addresses would stay in registers, in case of a retry
    fetch(first, tiles, smem, config)
    edge = edge_column(thread_in_team(config), tiles.row)
    if edge < tiles.row.length:
        prefetch_line(tiles.row.gX.iterator + edge)
    clear_histogram(smem, config)
    if thread() == 0:
        smem.best[0] = LOWEST_KEY
        smem.kept[0] = smem.fullest[0] = smem.first[0] = smem.last[0] = smem.equalised[0] = 0
    cluster.wait_until_open(config)
    tXrX = read(first, tiles, smem, config)
    prefetch(first + 1, tiles, config)
    return tXrX
