"""Maxima first: the whole card reads a few very long rows, and writes one score for each KiB.

The k best groups, with ties going to the earlier group, hold every winner: a score in any other
group is beaten by k maxima. So the select kernel picks k of these maxima, and then takes a
second look at only those groups.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import best_key, bits_of

from . import team
from .rows import load_vector, row_at
from .variants import GROUP_VECTORS, TILE_VECTORS, WARP, WORDS, Maxima

GROUPS_A_WARP = TILE_VECTORS * WARP // GROUP_VECTORS


def blocks_a_row(groups: Int32, config: Maxima) -> Int32:
    return cute.ceil_div(groups, GROUPS_A_WARP * config.threads // WARP)


@cute.kernel
def group_maxima(
    scores: Int64,
    maxima: Int64,
    stride: Int64,
    length: Int32,
    groups: Int32,
    config: cutlass.Constexpr[Maxima],
) -> None:
    order, block, blocks = config.order, cute.arch.block_idx()[0], blocks_a_row(groups, config)
    number = block // blocks
    row = row_at(scores, stride, number, length, order)
    first = ((block - number * blocks) * (config.threads // WARP) + team.warp()) * GROUPS_A_WARP
    team.start_dependent(config.dependent)

    places = [first * GROUP_VECTORS + v * WARP + team.lane() for v in range(TILE_VECTORS)]
    words = [word for at in places for word in load_vector(row, at, order, once=True)]
    share, key = WORDS * GROUP_VECTORS // WARP, Int32(0)
    for group in cutlass.range_constexpr(GROUPS_A_WARP):
        best = hardware.warp_max(best_key(words[group * share : (group + 1) * share], order))
        if team.lane() == group:
            key = best
    if (team.lane() < GROUPS_A_WARP) & (first + team.lane() < groups):
        place = Int64(number) * Int64(groups) + Int64(first + team.lane())
        hardware.store(maxima + place * order.size, order.size, bits_of(key, order))


@cute.jit
def launch(
    scores: Int64,
    maxima: Int64,
    rows: Int32,
    stride: Int64,
    length: Int32,
    groups: Int32,
    stream: CUstream,
    config: cutlass.Constexpr[Maxima],
) -> None:
    group_maxima(scores, maxima, stride, length, groups, config).launch(
        grid=[rows * blocks_a_row(groups, config), 1, 1],
        block=[config.threads, 1, 1],
        use_pdl=config.dependent,
        stream=stream,
    )
