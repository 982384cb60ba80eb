"""How large a team a row gets in the select kernel, and how many survivors it has room for."""

from typing import NamedTuple

from course_lib.topk.formats import VECTOR_BYTES, Order
from course_lib.topk.integers import ceil_div, log2, next_power_of_2

from . import estimate, tuning
from .tuning import (
    DEEPEST_SHARE,
    LARGE_BLOCK,
    SPARE_SURVIVORS,
    SURVIVORS_A_THREAD,
    TILE_VECTORS,
    USUAL_BLOCK,
)
from .variants import LINE_BYTES, WARP, Select

SM_THREADS = 1024  # that fit in an SM at 64 registers each
DRIVER_BYTES = 1024  # of shared memory, which the driver keeps for each block


class Card(NamedTuple):
    arch: str
    sms: int
    clusters: bool
    shared_bytes: int  # in an SM

    @property
    def most_threads(self) -> int:
        """In a block."""
        return SM_THREADS if self.shared_bytes > SM_THREADS * tuning.BYTES_A_THREAD else LARGE_BLOCK

    @property
    def most_k(self) -> int:
        """The largest k that never needs slices."""
        return self.most_threads * SURVIVORS_A_THREAD // 2

    def has_few(self, rows: int) -> bool:
        return rows <= tuning.FEW_ROWS_AN_SM * self.sms


H100 = Card("sm_90a", 132, clusters=True, shared_bytes=228 * 1024)


def tiles_of(vectors: int, team: Select) -> int:
    return max(1, ceil_div(vectors, team.team_threads * team.vectors))


def threads_to_hold(vectors: int) -> int:
    """How many threads, as a power of two, take a row in one tile."""
    return next_power_of_2(ceil_div(vectors, TILE_VECTORS))


def crowded(rows: int, blocks: int, card: Card) -> bool:
    """Whether some SMs get two blocks."""
    return rows * blocks > card.sms * tuning.USABLE_SMS.get(blocks, 1)


def room_for(rows: int, team: Select, card: Card) -> int:
    """The most survivors that fit in a block's fair share of an SM's shared memory.

    Each takes 8 bytes in the list, and 8 more once it is sorted, where the tile was. The rest of
    `SharedStorage` is only estimated here, from above, because this module has no DSL to ask.
    """
    resident = min(SM_THREADS, card.shared_bytes // tuning.BYTES_A_THREAD)
    sharers = resident // (team.threads * team.teams)
    if not crowded(rows, team.blocks, card):  # then it shares with the next launch at most
        sharers = min(sharers, ceil_div(2 * rows * team.blocks, card.sms))
    share = (card.shared_bytes // sharers - DRIVER_BYTES) // team.teams
    free = share - 4 * team.histogram_bins - 8 * team.warps - 4 * LINE_BYTES
    tile = team.threads * team.vectors * VECTOR_BYTES
    counts = 16 * team.threads if team.blocks == 1 else 32 * team.threads + 4 * team.sort_bins
    return max(SURVIVORS_A_THREAD * team.threads, min((free - tile) // 8, (free - counts) // 16))


def rank_and_most(vectors: int, k: int, team: Select) -> tuple[int, int]:
    """The rank of the bound to ask for, and the most survivors to expect from it."""
    tiles = tiles_of(vectors, team)
    shares = tiles * team.blocks
    wanted = k + (SPARE_SURVIVORS if tiles > 1 else min(SPARE_SURVIVORS, k) // 3)
    scores = max(vectors * team.order.per_vector, wanted + 1, team.groups * shares)
    sample, rank = estimate.Sample(team.groups, shares, scores / (team.groups * shares)), k
    if shares > 1 or k > team.groups // 2:  # or else rank k is both certain and tight enough
        rank = int(min(k, DEEPEST_SHARE * team.groups, estimate.boldest_rank(wanted, sample)))
    return rank, round(estimate.survivors(rank, sample, tuning.SIGMAS / team.blocks**0.5))


def has_room(vectors: int, k: int, team: Select, room: int) -> bool:
    """Whether there is a bound that leaves k survivors, and very likely no more than fit."""
    rank, most = rank_and_most(vectors, k, team)
    findable = rank == k or rank < DEEPEST_SHARE * team.groups
    usable = room if rank <= team.threads else tuning.COARSE_BOUND_ROOM * room
    return findable and most <= max(SURVIVORS_A_THREAD * team.threads, usable)


def slices_for(vectors: int, k: int, team: Select, room: int) -> int:
    """The fewest equal parts of k for which there is room.

    A sample of a very long row may be too small for any. Then a part is a quarter of the room,
    and retries make up for the bound.
    """
    if 2 * k <= SURVIVORS_A_THREAD * team.threads:
        return 1
    most = ceil_div(4 * k, room)
    enough = (n for n in range(1, most) if has_room(vectors, ceil_div(k, n), team, room))
    return next(enough, most)


def blocks_for(rows: int, vectors: int, k: int, card: Card) -> int:
    """Idle SMs join a row's cluster, if there is enough to load or to sort."""
    idle = 1 << log2(max(1, card.sms // rows)) if card.clusters else 1
    to_load = threads_to_hold(vectors) // tuning.LOADERS_A_BLOCK
    to_sort = next_power_of_2(k) // tuning.WINNERS_A_BLOCK
    wanted = max(1, *(blocks for blocks in (1, to_load, to_sort) if blocks != 2))
    if k <= WARP and to_load >= 2:  # with next to nothing to send, even a pair pays
        wanted = max(2, to_load // 2)
    blocks = min(tuning.MOST_BLOCKS, idle, wanted)
    return 1 if blocks == 2 and vectors < 4 * k else blocks  # a pair sorts no faster than one


def threads_for(rows: int, vectors: int, k: int, order: Order, blocks: int, card: Card) -> int:
    """For each block: the fewest that keep the memory busy."""
    whole, alone = threads_to_hold(vectors), not crowded(rows, blocks, card)
    long = whole >= tuning.LONG_STREAM_TILES * SM_THREADS * blocks
    if alone and long and rows * blocks > tuning.FULL_CARD * card.sms:
        return card.most_threads  # a full card streams for so long that only bandwidth counts
    if blocks > 1:
        return LARGE_BLOCK if alone and whole > USUAL_BLOCK * blocks else USUAL_BLOCK
    if rows <= 2 * card.sms:  # Every wait shows, so do not stint on threads,
        n = vectors * order.per_vector  # but leave each enough scores to find a bound from.
        for_k = next_power_of_2(min(k, n // tuning.SCORES_A_MAXIMUM) if n > 3 * k else k)
        return min(LARGE_BLOCK if alone else USUAL_BLOCK, max(2 * WARP, whole, for_k))
    # A second tile costs less than threads that are a third idle.
    threads = max(WARP, whole) if whole <= 2 * WARP else threads_to_hold(vectors * 3 // 4)
    if threads < min(k, USUAL_BLOCK) and 4 * rows * threads < SM_THREADS * card.sms:
        threads *= 2  # the card is three quarters empty
    return min(
        threads, USUAL_BLOCK if whole < tuning.LARGE_BLOCK_TILES * USUAL_BLOCK else LARGE_BLOCK
    )


def with_room(rows: int, vectors: int, k: int, team: Select, card: Card) -> Select:
    """`team`, with its threads doubled until it has room for its survivors, if that is possible."""
    while team.threads < card.most_threads:
        room, larger = room_for(rows, team, card), team._replace(threads=2 * team.threads)
        # A lone block sorts its survivors by itself, so it should not have many for each thread.
        comfortable = room if team.blocks > 1 else SURVIVORS_A_THREAD * team.threads
        if has_room(vectors, k, team, comfortable):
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
    threads = max(threads, min(LARGE_BLOCK, next_power_of_2(ceil_div(k, SURVIVORS_A_THREAD))))
    team = with_room(rows, vectors, k, Select(order, threads, blocks), card)
    if blocks > 2 and team.threads > USUAL_BLOCK and crowded(rows, blocks, card):
        team = with_room(rows, vectors, k, Select(order, LARGE_BLOCK, blocks // 2), card)
    if vectors <= team.team_threads * TILE_VECTORS // 2:
        team = team._replace(vectors=TILE_VECTORS // 2)
    return team._replace(dependent=card.clusters)  # both came with sm_90
