"""Which kernels take a shape, and with which numbers. Plain Python: it needs no GPU and no DSL.

rows                             kernel
short, with k <= 32              lanes: sorting networks in registers
up to 16 KiB, or many of them    select, one block a row: one tile, or streamed
few and long                     select, a cluster of 2 to 8 blocks a row
too few or too long for that     maxima first, then select on those, then a second look
"""

import math
from typing import NamedTuple

from . import odds
from .variants import (
    GROUP_VECTORS,
    HELD,
    TILE_VECTORS,
    WARP,
    WORDS,
    Lanes,
    Maxima,
    Order,
    Select,
    Variant,
    log2,
)

LONGEST_ROW = 2**30
MOST_ROWS = 2**30


class Card(NamedTuple):
    arch: str
    multiprocessors: int
    clusters: bool  # and dependent launch: both came with sm_90
    most_threads: int  # in a block: each needs up to 192 bytes of shared memory

    @property
    def most_k(self) -> int:
        return self.most_threads * HELD // 2


H100 = Card("sm_90a", multiprocessors=132, clusters=True, most_threads=1024)


class Step(NamedTuple):
    """One launch: a variant, and its arguments after the addresses, the rows and their stride."""

    variant: Variant
    numbers: tuple[int, ...]
    name: str
    reason: str


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def power_above(n: int) -> int:
    """The least power of two that is at least `n`."""
    return 1 << max(0, n - 1).bit_length()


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


def tiles_of(vectors: int, team: Select) -> int:
    return max(1, ceil_div(vectors, team.team_threads * team.vectors))


def rank_and_room(vectors: int, k: int, team: Select) -> tuple[int, int]:
    """The rank of the bound to ask for, and the most survivors to expect from it."""
    groups, tiles = WORDS * team.threads, tiles_of(vectors, team)
    shares = tiles * team.blocks
    size = max(1, vectors * team.order.per_vector / (groups * shares))
    spare = odds.SPARE if tiles > 1 else min(odds.SPARE, k) // 3  # a sample misleads more
    certain = shares == 1 and k <= groups // 2
    rank = k if certain else odds.boldest_rank(k, groups, shares, size, spare)
    return rank, round(odds.survivors(rank, groups, shares, odds.SIGMAS / team.blocks**0.5, size))


def has_room(vectors: int, k: int, team: Select) -> bool:
    rank, most = rank_and_room(vectors, k, team)
    return most <= team.room and (rank == k or rank < odds.DEEPEST * WORDS * team.threads)


def with_room(vectors: int, k: int, team: Select, card: Card) -> Select:
    """`team`, with its threads doubled until it has room for its survivors, if that is possible."""
    while team.threads < card.most_threads and not has_room(vectors, k, team):
        team = team._replace(threads=2 * team.threads)
    return team


def team_for(rows: int, vectors: int, k: int, order: Order, card: Card) -> Select:
    """The team for rows of so many vectors: the smallest that keeps the memory busy."""
    whole = power_above(ceil_div(vectors, TILE_VECTORS))  # threads that hold a row in one tile
    spare = 1 << log2(max(1, card.multiprocessors // rows))  # multiprocessors for each row
    worth_sharing = card.clusters and whole >= (256 if k <= 32 else 512)
    blocks = min(8, spare, whole // 128) if worth_sharing else 1
    # Large clusters pack badly, so that some multiprocessors get two of their blocks.
    alone = rows * blocks * (1 if blocks <= 2 else 2) <= card.multiprocessors
    if blocks > 1:
        threads = 512 if alone and whole > 256 * blocks else 256
    elif rows <= 2 * card.multiprocessors:  # every wait shows, so do not stint on threads
        threads = min(512 if alone else 256, max(2 * WARP, whole, power_above(k)))
    elif whole <= 2 * WARP:
        threads = max(WARP, whole)
    else:  # a second tile costs less than threads that are a third idle
        threads = min(power_above(vectors * 3 // 32), 256 if whole < 4096 else 512)
    threads = min(card.most_threads, max(threads, power_above(ceil_div(k, 6))))

    team = with_room(vectors, k, Select(order, threads, blocks, dependent=card.clusters), card)
    if blocks > 2 and team.threads > 256 and not alone:
        team = with_room(vectors, k, team._replace(blocks=blocks // 2), card)
    if vectors <= team.team_threads * TILE_VECTORS // 2:
        team = team._replace(vectors=TILE_VECTORS // 2)
    return team


def unordered_team(vectors: int, k: int, team: Select) -> Select:
    """With next to nothing to rank, a large cluster is better off with half the threads."""
    lean = team._replace(threads=256, vectors=TILE_VECTORS, held=2 * team.held)
    halves = (team.threads, team.blocks) == (512, 8) and tiles_of(vectors, lean) == 1
    return lean if halves and has_room(vectors, k, lean) else team


def select_step(team: Select, n: int, k: int, ordered: bool, second_look: bool = False) -> Step:
    vectors = k * GROUP_VECTORS if second_look else n // team.order.per_vector
    tiles, (rank, most) = tiles_of(vectors, team), rank_and_room(vectors, k, team)
    capacity = max(5 * team.threads, 2 * most)  # ties and real rows can leave far more
    if n <= min(max(2 * k, WORDS * team.threads), team.room):
        rank, capacity = 0, n
    capacity = min(capacity + capacity % 2, team.room)
    who = f"a cluster of {team.blocks} blocks" if team.blocks > 1 else "one block"
    how = "holds a row" if tiles == 1 else f"streams a row in {tiles} tiles, after a sample"
    numbers = (n, k, int(ordered), tiles, rank, capacity)
    return Step(team, numbers, "select", f"{who} of {team.threads} threads {how}")


def maxima_step(variant: Maxima, n: int) -> Step:
    groups = ceil_div(n, GROUP_VECTORS * variant.order.per_vector)
    reason = f"a very long row: all blocks find the maxima of its {groups} groups, and k are reread"
    return Step(variant, (n, groups), "maxima first", reason)


def steps_for(
    rows: int, n: int, k: int, order: Order, ordered: bool, aligned: bool, card: Card
) -> list[Step]:
    """The launches for a call: one, or the three of maxima first."""
    if suits_lanes(rows, n, k, order, card):
        return [lanes_step(rows, n, k, order, aligned, card)]
    vectors = n // order.per_vector
    team = team_for(rows, vectors, k, order, card)
    # A second look pays if it is a small part of the row, or if a first sample would be too small.
    looks = vectors // (k * GROUP_VECTORS)
    idle = 4 * rows * team.blocks < card.multiprocessors and vectors >= 2**15 * team.blocks
    if looks < 2 or (has_room(vectors, k, team) and not (idle and looks >= 8)):
        return [select_step(team if ordered else unordered_team(vectors, k, team), n, k, ordered)]
    maxima = maxima_step(Maxima(order, card.clusters), n)
    groups = maxima.numbers[1]
    # One variant serves for both, so that a first call has only one large kernel to compile.
    team = team_for(rows, max(groups // order.per_vector, k * GROUP_VECTORS), k, order, card)
    team = team._replace(second_look=True)
    return [maxima, select_step(team, groups, k, False), select_step(team, n, k, ordered, True)]
