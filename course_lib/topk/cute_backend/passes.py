"""One pass over a row: steps 1 and 2, the bound and the filter."""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64

from course_lib.topk.cute_helpers.keys import floor_of, key_in

from . import team
from .bound import find_bound
from .counting import clear_counts
from .rows import Row
from .slices import contenders
from .survivors import Found, keep_survivors, pool, start_pass
from .tiles import Tiles, arrived
from .variants import Select
from .windows import Window


class Aim(NamedTuple):
    """What a pass should keep. `retry.next_aim` chooses it for all but the first."""

    rank: Int32  # of the maximum that becomes the bound; 0 if every number may as well survive
    careful: Boolean  # never mind the rank: keep what reaches `span`, and count it in a histogram
    span: Window
    at_hand: Boolean  # the row's only tile is still in shared memory
    earlier: Int32  # passes


def first_aim(rank: Int32) -> Aim:
    no_span = Window(Int64(0), Int64(0), Int32(0))
    return Aim(rank, Boolean(False), no_span, Boolean(False), Int32(0))


@cute.jit
def bound_and_filter(
    aim: Aim,
    tiles: Tiles,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
    in_a_loop: cutlass.Constexpr[bool] = True,
) -> Found:
    """Read the row once, and keep what reaches the `aim.rank`-th best maximum of its first tile."""
    words = start_pass(tiles, row, shared, config, aim.at_hand)
    least_number = 1 - config.order.format.infinity  # so that padding never survives
    bound, tied, span = Int32(least_number), ~aim.careful, aim.span
    if (aim.rank > 0) & ~aim.careful:
        bound, tied = find_bound(words, aim.rank, shared, config)
        bound = cutlass.max(bound, least_number)
    else:
        team.sync_block(config)
    if ~aim.careful:
        span = Window(floor_of(bound), Int64(0), Int32(0))
    if cutlass.const_expr(in_a_loop):  # whose variables leave too few registers to keep the words
        words = contenders(arrived(shared, config), Int32(0), tiles, row, config)
    keep_survivors(words, tiles, row, span, aim.careful, shared, config)
    clear_counts(shared)
    return pool(key_in(span.low), tied, shared, config)
