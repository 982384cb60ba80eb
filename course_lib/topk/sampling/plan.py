"""Which team a row gets, and how it spends its shared memory. Plain Python: it needs no GPU."""

import functools
from typing import NamedTuple

from course_lib.topk import ranges
from course_lib.topk.cute_backend import rules, sizing
from course_lib.topk.cute_backend.sizing import DRIVER_BYTES, Card
from course_lib.topk.cute_backend.tuning import (
    BYTES_A_THREAD,
    MOST_BLOCKS,
    SURVIVORS_A_THREAD,
    USUAL_BLOCK,
)
from course_lib.topk.cute_backend.variants import Select, SelectTuning
from course_lib.topk.formats import VECTOR_BYTES, Order
from course_lib.topk.integers import ceil_div, log2, next_power_of_2

from .settings import Variant

LEAST_WINNERS, MOST_WINNERS = 64, 1024  # that a variant has room for
BLOCK_VECTORS = 4096, 2048  # of a row: the most that lets three share an SM, and the least of use
LOGITS_AT_ONCE = 16  # for each thread, in a pass
# At most, in the parts of each struct that have a fixed size. This module has no DSL to ask.
ROW_BYTES, SELECT_BYTES, WINNER_BYTES = 10_880, 2048, 528

row_counts = functools.cache(ranges.planned_row_counts)


class Plan(NamedTuple):
    """A variant, and the last arguments of its `launch`."""

    variant: Variant
    winners: int = 0  # that the team selects first
    tiles: int = 0  # these three are those of a `SelectTuning`
    rank: int = 0
    capacity: int = 0
    held: int = 0  # tiles that stay in shared memory, for the passes over a row with no k


def holding(rows: int, vectors: int, variant: Variant, card: Card) -> Plan:
    """A block holds all of its share, or what leaves room for the others in its SM."""
    team = variant.team
    sharers = min(variant.resident // team.threads, ceil_div(rows * team.blocks, card.sms))
    room = (card.shared_bytes // sharers - DRIVER_BYTES - ROW_BYTES) // variant.tile_bytes
    tiles = ceil_div(vectors * VECTOR_BYTES, variant.tile_bytes * team.blocks)
    return Plan(variant, held=min(tiles, room))


def histogram_plan(rows: int, vectors: int, order: Order, card: Card, dependent: bool) -> Plan:
    """The fewest blocks that hold the row, since every message costs time, and any idle SMs."""
    to_hold, to_share = (next_power_of_2(ceil_div(vectors, size)) for size in BLOCK_VECTORS)
    idle = 1 << log2(max(1, 2 * card.sms // rows))  # two blocks in an SM hardly slow each other
    blocks = min(MOST_BLOCKS, max(to_hold, min(idle, to_share))) if card.clusters else 1
    team = Select(order, USUAL_BLOCK, blocks, dependent=dependent)
    variant = Variant(team, vectors=LOGITS_AT_ONCE // order.per_vector)
    plan = holding(rows, vectors, variant, card)
    whole = plan.held * variant.tile_bytes * blocks >= vectors * VECTOR_BYTES
    if whole and rows * blocks > 3 * card.sms:
        return plan
    # A fourth block in an SM is of no use, so three get its registers and its shared memory.
    return holding(rows, vectors, variant._replace(resident=3 * USUAL_BLOCK), card)


def least_bytes(team: Select, places: int) -> int:
    """Of an SM, for a block with the shortest list of survivors, and all the blocks' winners."""
    select = BYTES_A_THREAD * team.threads + SELECT_BYTES
    return DRIVER_BYTES + select + 8 * places * team.blocks + WINNER_BYTES


@functools.lru_cache(maxsize=1024)
def select_plan(
    rows: int, n: int, k: int, order: Order, card: Card, dependent: bool
) -> Plan | None:
    """`topk`'s team, with the threads that the histogram needs. None if it would take slices."""
    team = sizing.team_for(rows, n // order.per_vector, k, order, card)
    team = team._replace(threads=max(team.threads, USUAL_BLOCK), dependent=dependent)
    places = max(LEAST_WINNERS, next_power_of_2(k))
    while least_bytes(team, places) > card.shared_bytes:
        if team.threads > USUAL_BLOCK:
            team = team._replace(threads=team.threads // 2)
        else:
            team = team._replace(blocks=team.blocks // 2)
    room = sizing.room_for(rows, team, card) - places * team.blocks - WINNER_BYTES // 8
    room = max(room, SURVIVORS_A_THREAD * team.threads)
    step = rules.select_step(team, max(n, k), k, True, room)
    assert isinstance(step.variant, Select) and isinstance(step.tuning, SelectTuning)
    if step.variant.sliced:
        return None
    variant = Variant(team, places)
    held = (team.vectors * team.threads * VECTOR_BYTES - ROW_BYTES) // variant.tile_bytes
    return Plan(variant, k, step.tuning.tiles, step.tuning.rank, step.tuning.capacity, held)


@functools.lru_cache(maxsize=4096)
def plan_for(
    rows: int, vocabulary: int, winners: int, order: Order, card: Card, dependent: bool
) -> Plan:
    """`winners` is how many of each row's best to select first, or 0."""
    if 0 < winners <= MOST_WINNERS:
        sizes = ranges.rounded((rows, vocabulary, winners), row_counts(card.sms))
        if plan := select_plan(*sizes, order, card, dependent):
            return plan._replace(winners=winners)
    return histogram_plan(rows, vocabulary // order.per_vector, order, card, dependent)
