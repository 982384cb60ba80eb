"""Which kernels take a shape, and with which numbers. Plain Python: it needs no GPU and no DSL.

rows                             kernel
very short, with k <= 32         lanes: sorting networks in registers
short, or many of them           select, one block a row: one tile, or streamed
few, and long or with a large k  select, a cluster of 2 to 8 blocks a row
too few or too long for that     maxima first, then select on those, then a second look

`sizing.py` says how large a team is. If k is too large for the largest, it takes k in slices.
"""

import math
from typing import NamedTuple

from course_lib.topk.formats import Order

from .sizing import (
    H100,
    Card,
    ceil_div,
    has_room,
    power_above,
    rank_and_most,
    room_for,
    slices_for,
    team_for,
    tiles_of,
)
from .variants import GROUP_VECTORS, TILE_VECTORS, WARP, WORDS, Lanes, Maxima, Select, Variant

__all__ = ["H100", "Card", "Step", "steps_for"]

LONGEST_ROW = 2**30
MOST_ROWS = 2**30
MOST_K = 2**18


class Step(NamedTuple):
    """One launch: a variant, and its arguments after the addresses, the rows and their stride."""

    variant: Variant
    numbers: tuple[int, ...]
    name: str
    reason: str


def few_rows(rows: int, card: Card) -> bool:
    """Whether there are so few that a warp for each leaves the card waiting, not working."""
    return rows <= 8 * card.multiprocessors


def suits_lanes(rows: int, n: int, k: int, order: Order, card: Card) -> bool:
    """A row must fit in a warp's registers. Near that limit, select is better for a large k."""
    vectors = n // order.per_vector
    fits = k <= WARP and vectors <= WARP * TILE_VECTORS
    return fits and (vectors <= 128 or power_above(k) * vectors <= 2048 or few_rows(rows, card))


def lanes_step(rows: int, n: int, k: int, order: Order, aligned: bool, card: Card) -> Step:
    vectors = max(1, n // order.per_vector)
    # Popping takes the least time for one row, but it takes a whole warp, and k rounds.
    popping = k <= 8 and vectors > (2 * k if few_rows(rows, card) else max(64, 16 * k))
    # Otherwise a row gets about as many lanes as each has vectors: more would mean more merging.
    fewest = max(2, k, math.isqrt(vectors - 1) + 1, ceil_div(vectors, TILE_VECTORS))
    lanes = WARP if popping else power_above(fewest)
    held = power_above(ceil_div(vectors, lanes)) if n >= order.per_vector else 0
    # A block reads at least 4 KiB, or it would end faster than the card can start the next.
    threads = max(64, min(512, power_above(4096 * lanes // (n * order.size))))
    each = ceil_div(rows * lanes, card.multiprocessors)
    if 768 < each <= 1024:  # All blocks just fit at once, and large ones spread most evenly.
        threads = 512 if held < TILE_VECTORS else 256
    threads = min(threads, max(64, power_above(each)))
    variant = Lanes(order, lanes, held, aligned, popping, card.clusters)
    reason = f"a short row and a small k: {lanes} lanes a row"
    return Step(variant, (n, k, threads), "lanes", reason)


def select_step(
    team: Select, n: int, k: int, ordered: bool, room: int, second_look: bool = False
) -> Step:
    """`room` is the most survivors for which the launch may ask."""
    vectors = k * GROUP_VECTORS if second_look else n // team.order.per_vector
    slices = 1 if n <= room else slices_for(vectors, k, team, room)
    size, tiles = ceil_div(k, slices), tiles_of(vectors, team)
    rank, most = rank_and_most(vectors, size, team)
    # Ties and real rows can leave far more, above all when a tile's winners lie side by side.
    capacity = max(5 * team.threads, most * (3 if tiles == 1 else 2))
    short = n <= max(2 * k, WORDS * team.threads)
    if n <= room and (short or not has_room(vectors, k, team, room)):  # no bound would help
        rank, capacity = 0, n
    capacity = min(capacity + capacity % 2, room)
    who = f"a cluster of {team.blocks} blocks" if team.blocks > 1 else "one block"
    how = "holds a row" if tiles == 1 else f"streams a row in {tiles} tiles, after a sample"
    how += f", once for each slice of {size:,} winners" * (size < k)
    numbers = (n, k, size, int(ordered), tiles, rank, capacity)
    reason = f"{who} of {team.threads} threads {how}"
    return Step(team._replace(sliced=size < k), numbers, "select", reason)


def slices_of(step: Step) -> int:
    _, k, size, *_ = step.numbers
    return ceil_div(k, size)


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
    step = steps_for(rows, n, k, order, ordered, False, card)[-1]
    team = step.variant
    assert isinstance(team, Select)
    if team.second_look:  # which grows with k, so that slices would take time in its square
        most = 1
    elif team.blocks > 1:
        most = 2 if ordered else 1
    elif ordered:
        most = 16 if tiles_of(n // order.per_vector, team) <= 8 else 4
    else:
        most = 2
    slices = slices_of(step)
    return f"it would take k in {slices} slices, with a pass for each" if slices > most else None


def maxima_step(variant: Maxima, n: int) -> Step:
    groups = ceil_div(n, GROUP_VECTORS * variant.order.per_vector)
    reason = f"a very long row: all blocks find the maxima of its {groups} groups, and k are reread"
    return Step(variant, (n, groups), "maxima first", reason)


def worth_two_looks(rows: int, vectors: int, k: int, team: Select, card: Card) -> bool:
    """Whether `team` would read so slowly, or sample so little, that maxima first is quicker."""
    if vectors < 2 * k * GROUP_VECTORS:  # the second look would be most of the row
        return False
    # A multiprocessor can read twice its share of the card's bandwidth, and a little more.
    late = vectors / team.blocks * (1 - 2.3 * rows * team.blocks / card.multiprocessors)
    uneven = team.blocks == 8 and rows * vectors > 10**7  # such clusters get unequal bandwidth
    too_many = not has_room(vectors, k, team, room_for(rows, team, card))
    return late > 27_000 + 40 * k or uneven or too_many


def steps_for(
    rows: int, n: int, k: int, order: Order, ordered: bool, aligned: bool, card: Card
) -> list[Step]:
    """The launches for a call: one, or the three of maxima first."""
    if suits_lanes(rows, n, k, order, card):
        return [lanes_step(rows, n, k, order, aligned, card)]
    vectors = n // order.per_vector
    team = team_for(rows, vectors, k, order, card)
    if not worth_two_looks(rows, vectors, k, team, card):
        return [select_step(team, n, k, ordered, room_for(rows, team, card))]
    maxima = maxima_step(Maxima(order, card.clusters), n)
    groups = maxima.numbers[1]
    # One variant serves for both, so that a first call has only one large kernel to compile.
    team = team_for(rows, max(groups // order.per_vector, k * GROUP_VECTORS), k, order, card)
    team, room = team._replace(second_look=True), room_for(rows, team, card)
    choose = select_step(team, groups, k, False, room)
    return [maxima, choose, select_step(team, n, k, ordered, room, second_look=True)]
