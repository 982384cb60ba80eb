"""A k too large for shared memory is taken a *slice* at a time, best slice first.

The last winner of a slice is the *ceiling* of the next: only keys below it are still in the
running. So each slice is an ordinary top-k, of a row from which the earlier winners are struck out.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from ....cute_helpers import index_in, key_in
from ....cute_helpers.words import elements, margins, sign_mask
from ...variants import WORDS, Select
from ..rows import Answer, Row, packed_key
from . import cluster
from .storage import Shared
from .tiles import Tiles, position_of


def slice_of(answer: Answer, first: Int32, size: Int32) -> Answer:
    """The places of `answer` from `first` on, or `size` of them if there are more."""
    values, indices = (cute.domain_offset(first, part) for part in (answer.values, answer.indices))
    return Answer(values, indices, cutlass.min(size, answer.k - first), answer.ordered)


def last_winner(part: Answer, row: Row, smem: Shared, config: Select) -> Int64:
    """Wait until the whole team has written a slice, and read its last place back."""
    cluster.publish_answers(config)
    cluster.start_over(smem, config)
    bits, column = Int32(part.values[part.k - 1]), Int32(part.indices[part.k - 1])
    return packed_key(bits, column, row)


@cute.jit
def strike_out(tXrX: cute.Tensor, tile: Int32, tiles: Tiles, config: Select) -> None:
    """Put padding in place of the earlier slices' winners.

    This only saves time, so it may miss some: `survivor` drops those. It misses ties in the
    ceiling's own vector, and everything while the ceiling is an infinity or better.
    """
    row, order, key = tiles.row, config.order, key_in(tiles.row.ceiling.packed)
    own_vector = (index_in(row.ceiling.packed, row.spare) - row.head) & -order.per_vector
    if key < order.format.infinity:
        for v in cutlass.range_constexpr(config.vectors):
            ties_stay = Int32(position_of(v, tile, tiles, config) >= own_vector)
            gaps = margins(elements(tXrX[None, v]), key + ties_stay, order)
            for word in cutlass.range_constexpr(WORDS):
                stay = sign_mask(gaps[word], order)
                tXrX[word, v] = (tXrX[word, v] & stay) | (order.last_number & ~stay)


@cute.jit
def first_tie_left(key: Int32, row: Row) -> Int32:
    """The column from which scores with `key` are still in the running."""
    ceiling = key_in(row.ceiling.packed)
    after = index_in(row.ceiling.packed, row.spare) + 1
    return Int32(0) if key < ceiling else (after if key == ceiling else row.length)
