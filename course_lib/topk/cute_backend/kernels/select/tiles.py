"""Which thread has which scores.

A *tile* is what a team holds in shared memory at one time. A short row is one tile. A long row is
dealt out to its tiles in pieces of 1 KiB, like cards, so that the first tile is a sample of the
whole row, and no score has to be read twice to take it.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32
from cutlass.cute.nvgpu import cpasync

from ....cute_helpers.threads import thread
from ....cute_helpers.words import plain
from ....integers import log2
from ...tuning import GROUP_VECTORS, PIECE_VECTORS, RUN_VECTORS
from ...variants import Select
from ..rows import Row, body_of
from .storage import Shared
from .team import thread_in_team


class Tiles(NamedTuple):
    """One thread's share of a row's body."""

    row: Row
    copy: cute.TiledCopy
    tXgX: cute.Tensor  # (score, vector, tile)
    tXcX: cute.Tensor  # (score, vector, tile): where each lies in the body
    tXsX: cute.Tensor  # (score, vector)
    count: Int32
    groups: cute.Tensor  # those to read on a second look. On a first it is empty


def partition(row: Row, count: Int32, groups: cute.Tensor, smem: Shared, config: Select) -> Tiles:
    """Cut the body into `count` tiles, and each tile among the team's threads."""
    size, dtype = config.order.per_vector, row.gX.element_type
    piece = size * min(PIECE_VECTORS, config.team_threads)
    pieces = size * config.team_threads // piece  # in which every thread has one vector

    # Fold the body into a matrix whose columns are `count` pieces long. A tile is a band across it.
    folded = cute.make_layout((cute.assume(piece * count, divby=piece), pieces * config.vectors))
    band = (piece, pieces * config.vectors)
    body, positions = body_of(row, dtype), cute.make_identity_tensor(row.body)
    gX = cute.local_tile(cute.composition(body, folded), band, (None, 0))
    cX = cute.local_tile(cute.composition(positions, folded), band, (None, 0))

    # The blocks take turns at reading a run, so each sees every part of the row.
    run = size * RUN_VECTORS
    thread_value = cute.make_layout(
        ((RUN_VECTORS, config.threads // RUN_VECTORS, config.blocks), size),
        stride=((size, run * config.blocks, run), 1),
    )
    cp_async = cpasync.CopyG2SOp(cute.nvgpu.LoadCacheMode.GLOBAL)  # which bypasses L1
    atom = cute.make_copy_atom(cp_async, dtype, num_bits_per_copy=128)
    copy = cute.make_tiled_copy(atom, thread_value, (piece, pieces))
    mine = copy.get_slice(thread_in_team(config))
    tXgX, tXcX = (mine.partition_S(tensor)[(None, 0), 0, None, None] for tensor in (gX, cX))
    tXsX = cute.recast_tensor(smem.tile[None, thread(), None], dtype)
    return Tiles(row, copy, tXgX, tXcX, tXsX, count, groups)


@cute.jit
def position_of(v: Int32, tile: Int32, tiles: Tiles, config: Select) -> Int32:
    """Where this thread's vector starts in the body, or past its end if it is padding.

    On a second look, the tiles cover just the chosen groups, laid end to end.
    """
    position = plain(tiles.tXcX[0, v, tile])
    if cutlass.const_expr(config.second_look):
        size, chosen = GROUP_VECTORS * config.order.per_vector, cute.size(tiles.groups)
        which = position >> log2(size)
        if which < chosen:
            position = Int32(tiles.groups[which]) * size + (position & (size - 1))
        elif chosen > 0:
            position = tiles.row.body
    return position


def vector_of(v: Int32, tile: Int32, position: Int32, tiles: Tiles, config: Select) -> cute.Tensor:
    """This thread's vector in global memory, given its `position_of`."""
    vector = tiles.tXgX[None, v, tile]
    if not config.second_look:
        return vector
    moved = cute.assume(position - tiles.tXcX[0, v, tile], divby=config.order.per_vector)
    return cute.domain_offset(moved, vector)
