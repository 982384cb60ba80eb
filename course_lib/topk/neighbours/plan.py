"""How large a sample to take, how bold a bound, how long a list, and how many CTAs.

Nothing here affects the answer. A list that turns out too short, or a bound too bold, costs
another attempt.
"""

import functools
import math
from typing import NamedTuple

from course_lib.topk.integers import ceil_div
from course_lib.topk.neighbours.variant import (
    HARMLESS_TIES,
    MMA_M,
    MOST_TILE_M,
    QUAD,
    TILE_K,
    TILE_N,
)

# Costs, in cycles of one SM. They decide how much sampling is worth how many survivors.
CYCLES_PER_COLUMN = 1 / 2048  # of one score, on the tensor cores
CYCLES_PER_SCORE = 0.04  # at the least: the epilogue's own time
CYCLES_PER_BYTE = 1 / 14  # of the corpus, when memory is the limit
CYCLES_PER_SURVIVOR = 8  # to queue it, append it, and have `topk` read its slots
START_UP_TILES = 4  # a CTA's start and end take about as long as this many tiles

# The first tile of queries may go ahead and keep the corpus's norms for the rest. That costs a
# launch, and a pass over the corpus that no other tile shares.
LEAD_STEPS = 100  # of the pipeline must remain for each SM
LEAD_TILES = 4  # of queries at the least; twice as many if they are too wide to stay in an SM
RESIDENT_COLUMNS = 256

WIDEST_SPACING = 128  # beyond this, the sample is under a hundredth of the work anyway
GROUPS_PER_RANK = 2.5  # with fewer, too many of the sample's best hide behind one another
TOO_BOLD = 1e-9  # the chance, for one query, that fewer than k rows reach its bound
SIGMAS = 5  # a list's capacity above its usual count: one in three million overflows
MOST_SLOTS = 28_000  # in a list: as packed keys, they must fit in shared memory
MOST_K = 16_384  # which leaves room for a bound's error
MOST_ROWS = 2**30  # of the corpus, or of queries at a time: the kernels count them in 32 bits

# Memory beyond the inputs and results: this much for each winner, and a tenth of the corpus.
BYTES_PER_WINNER = 192  # 16 times a value and an index
LEAST_WINNERS = 16  # a smaller k counts as this: a list needs room for a whole tile


class Plan(NamedTuple):
    """The numbers for one call."""

    queries: int  # that are searched at a time
    warpgroups: int
    spacing: int  # the sample has one of this many rows of the corpus,
    tiles: int  # in this many tiles
    rank: int  # the bound is the sample's rank-th best group maximum
    capacity: int  # of a query's list
    sample_splits: int  # CTAs that share the sample, for one tile of queries
    splits: int  # and the corpus
    lead_splits: int  # the same for a first tile of queries that goes ahead. 0 if none does


def allowance(q: int, k: int, corpus_bytes: int) -> int:
    """The bytes that a call may take beyond its inputs and results."""
    return q * BYTES_PER_WINNER * max(k, LEAST_WINNERS) + corpus_bytes // 10


@functools.lru_cache(maxsize=4096)
def boldest_rank(k: int, spacing: int) -> int:
    """The least r such that the sample is all but sure to hold under r of the best k - 1 rows.

    Then the sample's r-th best lets k rows through. Each row is sampled with chance 1 / spacing.

    >>> boldest_rank(10, 1), boldest_rank(10, 32), boldest_rank(1000, 16)
    (10, 7, 114)
    """
    if spacing == 1:
        return k
    tail, log_odds, log_none = 0.0, -math.log(spacing - 1), (k - 1) * math.log1p(-1 / spacing)
    for r in range(k - 1, 0, -1):
        log_ways = math.lgamma(k) - math.lgamma(r + 1) - math.lgamma(k - r)
        tail += math.exp(log_ways + r * log_odds + log_none)
        if tail > TOO_BOLD:
            return r + 1
    return 1


def capacity_for(k: int, rank: int, groups: int, spacing: int) -> int:
    """Slots for nearly any number of rows that may reach the bound."""
    sampled = -groups * math.log1p(-rank / groups)  # that reach it: some hide behind a maximum
    unlucky = sampled + SIGMAS * math.sqrt(sampled) + (SIGMAS**2 - 1) / 3  # a gamma's long tail
    least = k + TILE_N + max(k // 2, 16)  # for the last attempt, which shortens a list to k
    return ceil_div(max(int(unlucky * spacing), least), 32) * 32


@functools.lru_cache(maxsize=4096)
def splits_for(query_tiles: int, tiles: int, sms: int) -> int:
    """How many CTAs should share the tiles, if an SM runs one CTA at a time.

    >>> splits_for(query_tiles=4, tiles=8000, sms=132), splits_for(200, 8000, 132)
    (33, 5)
    """

    def time(splits: int) -> int:
        return ceil_div(query_tiles * splits, sms) * (ceil_div(tiles, splits) + START_UP_TILES)

    filling = [waves * sms // query_tiles for waves in range(1, 9)]
    return min((max(1, min(splits, tiles)) for splits in filling), key=time)


def strip_length(n: int) -> int:
    """The rows in each of the sample's 128 strips.

    They stop short of the end. If they fitted exactly, then in a corpus that repeats itself they
    would be copies of one another.
    """
    return (n - 1) // TILE_N


def is_worth_sampling(n: int, k: int) -> bool:
    """Whether the corpus has enough groups to give a bound. If not, k is much of it anyway."""
    return strip_length(n) * QUAD >= GROUPS_PER_RANK * k


def is_worth_leading(query_tiles: int, tiles: int, d: int, sms: int) -> bool:
    """Whether to keep the norms. Their 4 bytes a row must also fit in a tenth of the corpus."""
    steps = (query_tiles - 1) * tiles * ceil_div(d, TILE_K)
    fewest = LEAD_TILES * (1 if d <= RESIDENT_COLUMNS else 2)
    return d >= 32 and query_tiles >= fewest and steps >= LEAD_STEPS * sms


def best_spacing(q: int, n: int, d: int, k: int) -> int:
    """A sample costs 1 / spacing of the product, and lets survivors through in proportion to it."""
    per_score = max(d * CYCLES_PER_COLUMN, CYCLES_PER_SCORE, 2 * d * CYCLES_PER_BYTE / q)
    per_spacing = CYCLES_PER_SURVIVOR * (4 + 1.2 * math.sqrt(k))  # the slope of rank x spacing
    return min(WIDEST_SPACING, round(math.sqrt(n * per_score / per_spacing)))


@functools.lru_cache(maxsize=4096)
def plan_for(q: int, n: int, d: int, k: int, with_norms: bool, sms: int) -> Plan:
    """The plan for a call that `is_worth_sampling`, on a card with `sms` SMs."""
    length, all_tiles, query_tiles = strip_length(n), ceil_div(n, TILE_N), ceil_div(q, MOST_TILE_M)
    leads = with_norms and is_worth_leading(query_tiles, all_tiles, d, sms)
    budget = allowance(q, k, 2 * n * d) - leads * 4 * all_tiles * TILE_N

    one_wave = length // ceil_div(sms, query_tiles)  # a thinner sample would only leave SMs idle
    widest = spacing = max(1, min(best_spacing(q, n, d, k), one_wave))
    while True:  # a denser sample has more groups, and makes shorter lists
        tiles, rank = length // spacing, boldest_rank(k, spacing)
        if QUAD * tiles >= GROUPS_PER_RANK * rank:
            capacity = capacity_for(k, rank, QUAD * tiles, spacing)
            lists, maxima = 8 * capacity, 8 * QUAD * tiles  # bytes. They never coexist
            fitting = budget // (
                max(lists, maxima) + 12 * (rank + HARMLESS_TIES + k + 1)
            )  # queries
            small_enough = fitting >= q or lists <= maxima or 2 * spacing <= widest
            if spacing == 1 or (small_enough and capacity <= MOST_SLOTS):
                break
        spacing = spacing * 7 // 8

    queries = ceil_div(q, ceil_div(q, max(1, min(fitting, MOST_ROWS))))
    query_tiles = ceil_div(queries, MOST_TILE_M)
    leads = leads and is_worth_leading(query_tiles, all_tiles, d, sms)
    return Plan(
        queries,
        ceil_div(queries, query_tiles * MMA_M),
        spacing,
        tiles,
        rank,
        capacity,
        splits_for(query_tiles, tiles, sms),
        splits_for(query_tiles - leads, all_tiles, sms),
        min(sms, all_tiles) if leads else 0,
    )
