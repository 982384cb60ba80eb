"""How large a team a row gets in the select kernel, and how many survivors it has room for."""

from typing import NamedTuple

from course_lib.topk.formats import Order

from . import odds
from .floor_plan import room_in
from .variants import HELD, TILE_VECTORS, WARP, WORDS, Select, log2


class Card(NamedTuple):
    arch: str
    multiprocessors: int
    clusters: bool  # and dependent launch: both came with sm_90
    shared_bytes: int  # in a multiprocessor

    @property
    def most_threads(self) -> int:
        """In a block. Each needs about 192 bytes of shared memory."""
        return 1024 if self.shared_bytes >= 200 * 1024 else 512

    @property
    def most_k(self) -> int:
        """The largest k that never needs slices."""
        return self.most_threads * HELD // 2


H100 = Card("sm_90a", 132, clusters=True, shared_bytes=228 * 1024)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def power_above(n: int) -> int:
    """The least power of two that is at least `n`."""
    return 1 << max(0, n - 1).bit_length()


def tiles_of(vectors: int, team: Select) -> int:
    return max(1, ceil_div(vectors, team.team_threads * team.vectors))


def threads_to_hold(vectors: int) -> int:
    """How many threads, as a power of two, take a row in one tile."""
    return power_above(ceil_div(vectors, TILE_VECTORS))


def crowded(rows: int, blocks: int, card: Card) -> bool:
    """Whether some multiprocessors get two blocks. Large clusters pack badly, and leave gaps."""
    return rows * blocks > card.multiprocessors * {4: 6 / 7, 8: 3 / 4}.get(blocks, 1)


def room_for(rows: int, team: Select, card: Card) -> int:
    """The most survivors that fit in a block's fair share of a multiprocessor's shared memory."""
    sharers = min(1024, card.shared_bytes // 192) // (team.threads * team.teams)
    if not crowded(rows, team.blocks, card):  # then it shares with the next launch at most
        sharers = min(sharers, ceil_div(2 * rows * team.blocks, card.multiprocessors))
    share = card.shared_bytes // sharers - 1024  # the driver keeps 1 KiB for each block
    return max(HELD * team.threads, room_in(share // team.teams, team))


def rank_and_most(vectors: int, k: int, team: Select) -> tuple[int, int]:
    """The rank of the bound to ask for, and the most survivors to expect from it."""
    groups, tiles = WORDS * team.threads, tiles_of(vectors, team)
    shares = tiles * team.blocks
    size = max(1, vectors * team.order.per_vector / (groups * shares))
    spare = odds.SPARE if tiles > 1 else min(odds.SPARE, k) // 3  # a sample misleads more
    certain = shares == 1 and k <= groups // 2
    rank = k if certain else odds.boldest_rank(k, groups, shares, size, spare)
    return rank, round(odds.survivors(rank, groups, shares, odds.SIGMAS / team.blocks**0.5, size))


def has_room(vectors: int, k: int, team: Select, room: int) -> bool:
    """Whether there is a bound that leaves k survivors, and very likely no more than fit."""
    rank, most = rank_and_most(vectors, k, team)
    findable = rank == k or rank < odds.DEEPEST * WORDS * team.threads
    usable = room if rank <= team.threads else 0.8 * room  # a deep bound is chosen coarsely
    return findable and most <= max(HELD * team.threads, usable)


def slices_for(vectors: int, k: int, team: Select, room: int) -> int:
    """The fewest equal parts of k for which there is room.

    A sample of a very long row may be too small for any. Then a part is a quarter of the room,
    and the search makes up for the bound.
    """
    if 2 * k <= HELD * team.threads:
        return 1
    most = ceil_div(4 * k, room)
    enough = (n for n in range(1, most) if has_room(vectors, ceil_div(k, n), team, room))
    return next(enough, most)


def blocks_for(rows: int, vectors: int, k: int, card: Card) -> int:
    """Idle multiprocessors join a row's cluster, if there is enough to load or to sort."""
    spare = 1 << log2(max(1, card.multiprocessors // rows)) if card.clusters else 1
    whole = threads_to_hold(vectors)
    to_load = whole // 128 if whole >= 512 else 1
    if k <= 32 and whole >= 256:  # with next to nothing to send, a pair pays sooner
        to_load = max(2, whole // 256)
    to_sort = power_above(k) // 256 if k > 512 else 1
    blocks = min(8, spare, max(to_load, to_sort))
    return 1 if blocks == 2 and vectors < 4 * k else blocks  # a pair sorts no faster than one


def threads_for(rows: int, vectors: int, k: int, order: Order, blocks: int, card: Card) -> int:
    """For each block: the fewest that keep the memory busy."""
    whole, alone = threads_to_hold(vectors), not crowded(rows, blocks, card)
    if alone and rows * blocks > 0.9 * card.multiprocessors and whole >= 2**15 * blocks:
        return card.most_threads  # a full card streams for so long that only bandwidth counts
    if blocks > 1:
        return 512 if alone and whole > 256 * blocks else 256
    if rows <= 2 * card.multiprocessors:  # Every wait shows, so do not stint on threads,
        n = vectors * order.per_vector  # but leave each enough scores to find a bound from.
        for_k = power_above(min(k, n // 8) if n > 3 * k else k)
        return min(512 if alone else 256, max(2 * WARP, whole, for_k))
    # A second tile costs less than threads that are a third idle.
    threads = max(WARP, whole) if whole <= 2 * WARP else power_above(vectors * 3 // 32)
    if threads < min(k, 256) and rows * threads < 256 * card.multiprocessors:
        threads *= 2  # the card is three quarters empty
    return min(threads, 256 if whole < 4096 else 512)


def with_room(rows: int, vectors: int, k: int, team: Select, card: Card) -> Select:
    """`team`, with its threads doubled until it has room for its survivors, if that is possible."""
    while team.threads < card.most_threads:
        room, larger = room_for(rows, team, card), team._replace(threads=2 * team.threads)
        # A lone block sorts its survivors by itself, so it should not have many for each thread.
        if has_room(vectors, k, team, room if team.blocks > 1 else HELD * team.threads):
            break
        if team.blocks > 1:
            slices = slices_for(vectors, k, larger, room_for(rows, larger, card))
            if slices > 1 and slices >= slices_for(vectors, k, team, room):
                break  # memory is what it lacks, and more threads would only wait longer
        team = larger
    return team


def team_for(rows: int, vectors: int, k: int, order: Order, card: Card) -> Select:
    """The team for rows of so many vectors."""
    blocks = blocks_for(rows, vectors, k, card)
    threads = threads_for(rows, vectors, k, order, blocks, card)
    threads = max(threads, min(512, power_above(ceil_div(k, HELD))))
    team = with_room(rows, vectors, k, Select(order, threads, blocks), card)
    if blocks > 2 and team.threads > 256 and crowded(rows, blocks, card):
        team = with_room(rows, vectors, k, Select(order, 512, blocks // 2), card)
    if vectors <= team.team_threads * TILE_VECTORS // 2:
        team = team._replace(vectors=TILE_VECTORS // 2)
    return team._replace(dependent=card.clusters)
