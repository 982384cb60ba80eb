"""Which thread loads which vector.

A *tile* is what a team holds in shared memory at one time. A short row is one tile. A long row is
dealt out to its tiles in pieces of 1 KiB, like cards, so that the first tile is a sample of the
whole row, and no score has to be read twice to take it. A thread reads back only the vectors
that it fetched itself, so it never waits for another.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware

from . import team
from .rows import Row, vector_address
from .variants import GROUP_VECTORS, TILE_VECTORS, WORDS, Select, log2

PIECE = 64  # vectors
RUN = 16  # neighbouring vectors that one block of a cluster reads


class Tiles(NamedTuple):
    """This thread's vector number v of tile t is `first + v * stride + t * piece`."""

    count: Int32
    first: Int32
    stride: Int32
    groups: Int64  # on a second look, the address of the chosen groups' numbers
    chosen: Int32  # and how many there are: 0 on a first look


def piece(config: Select) -> int:
    return min(PIECE, config.team_threads)


def deal(count: Int32, groups: Int64, chosen: Int32, config: Select) -> Tiles:
    """This thread's share of a row of `count` tiles."""
    size = piece(config)
    # The blocks of a team take turns at reading a run. So every block sees every part of the row,
    # wherever the winners gather.
    seats = cute.make_layout(
        ((RUN, config.threads // RUN), config.blocks), stride=((1, RUN * config.blocks), RUN)
    )
    pieces = cute.make_layout((size, config.team_threads // size), stride=(1, size * count))
    first = pieces(seats((team.thread(), team.member(config))))
    return Tiles(count, Int32(first), config.team_threads * count, groups, chosen)


@cute.jit
def locate(
    tile: Int32, v: Int32, tiles: Tiles, row: Row, config: cutlass.Constexpr[Select]
) -> Int32:
    """Where this thread's vector lies in the row. A second look sees only the chosen groups."""
    vector = tiles.first + tile * piece(config) + v * tiles.stride
    if cutlass.const_expr(config.second_look):
        which = group = vector >> log2(GROUP_VECTORS)
        if which < tiles.chosen:
            group = hardware.load(hardware.advance(tiles.groups, which, 8), 4)
        vector = group * GROUP_VECTORS + (vector & (GROUP_VECTORS - 1))
        if (which >= tiles.chosen) & (tiles.chosen > 0):
            vector = row.vectors
    return vector


def home(v: Int32 | int, config: Select) -> Int32:
    """Where this thread keeps its vector number v, counted in vectors."""
    return v * config.threads + team.thread()


@cute.jit
def fetch(
    tile: Int32,
    tiles: Tiles,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
    at_hand: Boolean | bool = False,
) -> None:
    """Start copying this thread's vectors of a tile. Past the row's end, they hold an infinity.

    A tile that is still `at_hand` lacks only the vector that `clear_counts` overwrote.
    """
    vectors = [locate(tile, Int32(v), tiles, row, config) for v in range(config.vectors)]
    words, order = shared.words, config.order
    for v in cutlass.range_constexpr(config.vectors):
        address = vector_address(row, vectors[v], order)
        wanted = (vectors[v] < row.vectors) & ~(Boolean(at_hand) & (v > 0))
        hardware.copy_vector(words, WORDS * home(v, config), address, wanted)
    if Boolean(config.second_look) | (vectors[-1] >= row.vectors):
        for v in cutlass.range(config.vectors, unroll_full=True):
            if locate(tile, v, tiles, row, config) >= row.vectors:
                for word in cutlass.range_constexpr(WORDS):
                    words[WORDS * home(v, config) + word] = order.last_number


@cute.jit
def look_ahead(tile: Int32, tiles: Tiles, row: Row, config: cutlass.Constexpr[Select]) -> None:
    """Bring a later tile as far as L2. A warp's share is 32 cache lines: one for each lane."""
    if (tile < tiles.count) & (config.vectors == TILE_VECTORS):
        vector = locate(tile, team.lane() & (TILE_VECTORS - 1), tiles, row, config)
        if vector < row.vectors:
            hardware.prefetch_line(vector_address(row, vector, config.order))


def arrived(shared: team.Shared, config: Select) -> list[Int32]:
    """Wait for the tile that was fetched, and read this thread's words of it into registers."""
    hardware.wait_for_copies()
    places = [WORDS * home(v, config) for v in range(config.vectors)]
    return [shared.words[place + word] for place in places for word in range(WORDS)]
