"""Which kernels take a shape, and with which numbers. Plain Python: it needs no GPU and no DSL.

rows                             kernel
very short, with k <= 32         lanes: sorting networks in registers
short, or many of them           select, one block a row: one tile, or streamed
few, and long or with a large k  select, a cluster of 2 to 8 blocks a row
too few or too long for that     maxima first, then select on those, then a second look

`sizing.py` says how large a team is. If k is too large for the largest, it takes k in slices.
Steps hold no shape: those made for one call are right for any rows, and any smaller n and k.
"""

import math
from typing import NamedTuple

from course_lib.topk.formats import Order
from course_lib.topk.integers import ceil_div, next_power_of_2

from . import sizing, tuning
from .sizing import H100, Card
from .tuning import GROUP_VECTORS, LARGE_BLOCK, POP_VECTORS, TILE_VECTORS, USUAL_BLOCK
from .variants import WARP, Lanes, LanesTuning, Maxima, Select, SelectTuning, Variant

__all__ = ["H100", "Card", "Step", "steps_for"]

LONGEST_ROW = 2**30
MOST_ROWS = 2**30
MOST_K = 2**18


class Step(NamedTuple):
    """One launch. `tuning` is the last arguments of the variant's `launch`, before the stream."""

    variant: Variant
    tuning: SelectTuning | LanesTuning | tuple[()]
    name: str
    reason: str


def suits_lanes(rows: int, n: int, k: int, order: Order, card: Card) -> bool:
    """A row must fit in a warp's registers. Near that limit, select is better for a large k."""
    vectors = n // order.per_vector
    fits = k <= WARP and vectors <= WARP * TILE_VECTORS
    light = next_power_of_2(k) * vectors <= tuning.LANES_MOST_WORK
    return fits and (vectors <= tuning.LANES_ALWAYS_VECTORS or light or card.has_few(rows))


def lanes_step(rows: int, n: int, k: int, order: Order, aligned: bool, card: Card) -> Step:
    vectors = max(1, n // order.per_vector)
    # Popping takes the least time for one row, but it takes a whole warp, and k rounds.
    worth_a_warp = vectors > (2 * k if card.has_few(rows) else max(2 * WARP, POP_VECTORS * k))
    popping = k <= tuning.POPPING_MOST_K and worth_a_warp
    # Otherwise a row gets about as many lanes as each has vectors: more would mean more merging.
    fewest = max(2, k, math.isqrt(vectors - 1) + 1, ceil_div(vectors, TILE_VECTORS))
    lanes = WARP if popping else next_power_of_2(fewest)
    held = next_power_of_2(ceil_div(vectors, lanes)) if n >= order.per_vector else 0
    threads = min(
        LARGE_BLOCK, next_power_of_2(tuning.LANES_BLOCK_BYTES * lanes // (n * order.size))
    )
    each_sm = ceil_div(rows * lanes, card.sms)
    if 3 / 4 < each_sm / sizing.SM_THREADS <= 1:  # All just fit, and large blocks spread evenly.
        threads = LARGE_BLOCK if held < TILE_VECTORS else USUAL_BLOCK
    threads = max(2 * WARP, min(threads, next_power_of_2(each_sm)))
    variant = Lanes(order, lanes, held, aligned, popping, dependent=card.clusters)
    reason = f"a short row and a small k: {lanes} lanes a row"
    return Step(variant, LanesTuning(threads), "lanes", reason)


def select_step(
    team: Select, n: int, k: int, ordered: bool, room: int, second_look: bool = False
) -> Step:
    """`room` is the most survivors for which the launch may ask."""
    vectors = k * GROUP_VECTORS if second_look else n // team.order.per_vector
    slices = 1 if n <= room else sizing.slices_for(vectors, k, team, room)
    size, tiles = ceil_div(k, slices), sizing.tiles_of(vectors, team)
    rank, most = sizing.rank_and_most(vectors, size, team)
    # Ties and real rows can leave far more, above all when a tile's winners lie side by side.
    capacity = max(tuning.LEAST_SLOTS * team.threads, most * tuning.LIST_MARGIN[tiles > 1])
    short = n <= max(2 * k, team.groups)
    if n <= room and (short or not sizing.has_room(vectors, k, team, room)):  # no bound would help
        rank, capacity = 0, n
    who = f"a cluster of {team.blocks} blocks" if team.blocks > 1 else "one block"
    how = "holds a row" if tiles == 1 else f"streams a row in {tiles} tiles, after a sample"
    how += f", once for each slice of {size:,} winners" * (size < k)
    numbers = SelectTuning(int(ordered), tiles, rank, min(capacity, room), size)
    reason = f"{who} of {team.threads} threads {how}"
    return Step(team._replace(sliced=size < k), numbers, "select", reason)


def worth_two_looks(rows: int, vectors: int, k: int, team: Select, card: Card) -> bool:
    """Whether `team` would read so slowly, or sample so little, that maxima first is quicker."""
    if vectors < 2 * k * GROUP_VECTORS:  # the second look would be most of the row
        return False
    behind = vectors / team.blocks * (1 - tuning.SM_READ_SHARES * rows * team.blocks / card.sms)
    price = tuning.MAXIMA_FIRST_VECTORS + tuning.MAXIMA_FIRST_VECTORS_A_WINNER * k
    uneven = team.blocks == tuning.MOST_BLOCKS and rows * vectors > tuning.UNEVEN_CLUSTERS_VECTORS
    fits = sizing.has_room(vectors, k, team, sizing.room_for(rows, team, card))
    return behind > price or uneven or not fits


def steps_for(
    rows: int, n: int, k: int, order: Order, ordered: bool, aligned: bool, card: Card
) -> list[Step]:
    """The launches for a call: one, or the three of maxima first."""
    if suits_lanes(rows, n, k, order, card):
        return [lanes_step(rows, n, k, order, aligned, card)]
    vectors = n // order.per_vector
    team = sizing.team_for(rows, vectors, k, order, card)
    if not worth_two_looks(rows, vectors, k, team, card):
        return [select_step(team, n, k, ordered, sizing.room_for(rows, team, card))]
    groups = ceil_div(n, GROUP_VECTORS * order.per_vector)
    reason = "a very long row: all blocks find its groups' maxima, and the best k groups are reread"
    # One variant serves for both looks, so that a first call has only one large kernel to compile.
    team = sizing.team_for(rows, max(groups // order.per_vector, k * GROUP_VECTORS), k, order, card)
    team, room = team._replace(second_look=True), sizing.room_for(rows, team, card)
    return [
        Step(Maxima(order, dependent=card.clusters), (), "maxima first", reason),
        select_step(team, groups, k, False, room),
        select_step(team, n, k, ordered, room, second_look=True),
    ]


def reason_for_radix_select(
    rows: int, n: int, k: int, order: Order, ordered: bool, card: Card
) -> str | None:
    """Why Triton's radix select is the better choice for a very large k, or None if it is not.

    It makes the same few passes for any k and any data, with the whole card, but it sorts slowly.
    A slice of a sorted row takes about four times as long as usual, and these limits allow for it.
    """
    if k <= card.most_k:
        return None
    if not ordered and 3 * k > n:
        return "it would sort much of the row, and no order is wanted"
    team, numbers, *_ = steps_for(rows, n, k, order, ordered, False, card)[-1]
    assert isinstance(team, Select) and isinstance(numbers, SelectTuning)
    if team.second_look:  # which grows with k, so that slices would take time in its square
        most = 1
    elif team.blocks > 1:
        most = tuning.CLUSTER_SLICES[ordered]
    else:
        short = ordered and numbers.tiles <= tuning.SHORT_ROW_TILES
        most = tuning.SHORT_ROW_SLICES if short else tuning.BLOCK_SLICES[ordered]
    slices = ceil_div(k, numbers.slice_size)
    return f"it would take k in {slices} slices, with a pass for each" if slices > most else None
