"""How large a sample to take, how bold a bound, how long a list, and how many CTAs.

Nothing here affects the answer. A list that turns out too short, or a bound too bold, costs
another attempt.
"""

import functools
import math
from typing import NamedTuple

from course_lib.topk.integers import ceil_div
from course_lib.topk.neighbours.variant import (
    MMA_M,
    MOST_SLOTS,
    MOST_TILE_M,
    QUAD,
    TEAM_SIZES,
    TILE_K,
    TILE_N,
    WARP_QUERIES,
)
from course_lib.topk.ranges import round_up

# Costs, in cycles of one SM. They decide how much sampling is worth how many survivors.
CYCLES_PER_COLUMN = 1 / 2048  # of one score, on the tensor cores
CYCLES_PER_SCORE = 0.04  # at the least: the epilogue's own time
CYCLES_PER_BYTE = 1 / 14  # of the corpus, when memory is the limit
CYCLES_PER_SURVIVOR = 8  # to queue it, append it, and sort it
START_UP_TILES = 4  # a CTA's start and end take about as long as this many tiles

# The first tile of queries may go ahead and keep the corpus's norms for the rest. That costs a
# launch, and a pass over the corpus that no other tile shares.
LEAD_STEPS = 100  # of the pipeline must remain for each SM
LEAD_TILES = 4  # of queries at the least; twice as many if they are too wide to stay in an SM
RESIDENT_COLUMNS = 256

SHORT_STRIP = 16  # rows: see `strip_length`
WIDEST_SPACING = 128  # beyond this, the sample is under a hundredth of the work anyway
GROUPS_PER_RANK = 2.5  # with fewer, too many of the sample's best hide behind one another
TOO_BOLD = 1e-9  # the chance, for one query, that fewer than k rows reach its bound
SIGMAS = 5  # a list's capacity above its usual count: one in three million overflows
REVIEW_MARGIN = 1.3  # times the capacity that would only just survive a review
MOST_K = 8192  # which leaves room in a list for a bound's error
MOST_ROWS = 2**30  # of the corpus, or of queries at a time: the kernels count them in 32 bits
SIGNIFICANT_BITS = 4  # of the N and k that are planned for: eight plans to an octave
QUEUED_AT_A_DRAIN = 22  # of a queue's 32 groups, as a rule, so that it seldom fills sooner
WARP_SLOTS = 512  # up to here a warp finishes one of many lists,
MANY_SLOTS = 3072  # and beyond this so few lists fit in an SM that each needs the largest team
FEW_SCORES = 500_000  # are simply all kept, in 4 MB: that saves five launches of seven
FEW_ROWS_A_WINNER = 16  # are all kept too: a sample of so few gives no bound worth having

# Memory beyond the inputs and results: this much for each winner, and a tenth of the corpus.
BYTES_PER_WINNER = 192  # 16 times a value and an index
LEAST_WINNERS = 16  # a smaller k counts as this: a list needs room for a whole tile


class Plan(NamedTuple):
    """The numbers for a range of calls."""

    queries: int  # that are searched at a time
    warpgroups: int
    threads: int  # that finish a list
    spacing: int = 0  # the sample has one of this many rows. 0: there is none, and all rows survive
    rank: int = 0  # the bound is the sample's rank-th best group maximum
    sample_threads: int = 0  # that find it
    capacity: int = 0  # of a query's list
    drain_every: int = 0  # tiles
    sample_splits: int = 0  # CTAs that share the sample, for one tile of queries
    splits: int = 0  # and the corpus
    lead_splits: int = 0  # the same for a first tile of queries that goes ahead. 0 if none does

    def groups(self, n: int) -> int:
        """The slots that the first launch fills, for a corpus of n rows."""
        return QUAD * (strip_length(n) // self.spacing) if self.spacing else n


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
    unthinkable = int(k / spacing + 10 * math.sqrt(k / spacing)) + 20
    for r in range(min(k - 1, unthinkable), 0, -1):
        log_ways = math.lgamma(k) - math.lgamma(r + 1) - math.lgamma(k - r)
        tail += math.exp(log_ways + r * log_odds + log_none)
        if tail > TOO_BOLD:
            return r + 1
    return 1


def capacity_for(k: int, rank: int, groups: int, spacing: int, n: int) -> int:
    """Slots for nearly any number of rows that may reach the bound. With too few groups, all do."""
    groups, survivors = min(groups, MOST_SLOTS), n  # the finish folds any more groups
    if rank < groups:
        sampled = -groups * math.log1p(-rank / groups)  # that reach it: some hide behind a maximum
        spread = SIGMAS * math.sqrt(sampled * groups / (groups - rank))
        unlucky = sampled + spread + (SIGMAS**2 - 1) / 3  # a gamma's long tail
        # At worst, each maximum stands for a group full of copies. The first attempt overflows, the
        # review keeps k / capacity of its survivors, and those must fit.
        copies = min(REVIEW_MARGIN * math.sqrt(TILE_N // QUAD * rank * spacing * k), MOST_SLOTS)
        survivors = min(int(max(unlucky * spacing, copies)), n)
    least = k + TILE_N + max(k // 2, 16)  # for the last attempt, which shortens a list to k
    return ceil_div(max(survivors, least), 32) * 32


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

    They are a row shorter than they could be, unless that would leave much of the corpus out.
    Otherwise, in a corpus that repeats every N // 2 or N // 128 rows, they would be copies of one
    another.

    >>> strip_length(200_000), 200_000 // 128
    (1561, 1562)
    """
    longest = (n - 1) // TILE_N
    return longest - (longest > SHORT_STRIP)


def planned_sizes(n: int, k: int) -> tuple[int, int]:
    """N rounded down and k rounded up. Planning takes longer than all of a small call's launches.

    >>> planned_sizes(1_000_000, 10), planned_sizes(2000, 100)
    ((983040, 10), (1920, 104))
    """
    dropped = max(0, n.bit_length() - SIGNIFICANT_BITS)
    return n >> dropped << dropped, round_up(k, SIGNIFICANT_BITS)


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


def threads_for(queries: int, slots: int, sms: int) -> int:
    """The team that finishes a list. With few lists every wait shows, so it is large."""
    warp, usual, large = TEAM_SIZES
    if queries <= 2 * sms or slots > MANY_SLOTS:
        return large if slots > usual else usual
    return warp if slots <= WARP_SLOTS and queries > 8 * sms else usual


def plan_for(q: int, n: int, d: int, k: int, with_norms: bool, sms: int) -> Plan | None:
    """The plan on a card with `sms` SMs, or None if no sample gives lists that are short enough."""
    if n <= MOST_SLOTS and (q * n <= FEW_SCORES or n <= FEW_ROWS_A_WINNER * max(k, LEAST_WINNERS)):
        return Plan(min(q, MOST_ROWS), warpgroups=1, threads=threads_for(q, n, sms))
    return plan_for_range(ceil_div(q, MMA_M) * MMA_M, *planned_sizes(n, k), d, with_norms, sms)


@functools.lru_cache(maxsize=4096)
def plan_for_range(q: int, n: int, k: int, d: int, with_norms: bool, sms: int) -> Plan | None:
    """It serves up to 63 fewer queries, an eighth more rows, and a ninth less k."""
    length, all_tiles, query_tiles = strip_length(n), ceil_div(n, TILE_N), ceil_div(q, MOST_TILE_M)
    most_rows = n + n // 8
    leads = with_norms and is_worth_leading(query_tiles, all_tiles, d, sms)

    def budget(q: int) -> int:
        return allowance(q, k - k // 9, 2 * n * d) - leads * 4 * (all_tiles + 1) * TILE_N

    one_wave = length // ceil_div(sms, query_tiles)  # a thinner sample would only leave SMs idle
    best = best_spacing(q, n, d, k)
    fitting = ceil_div(q * 8 * QUAD * strip_length(most_rows), budget(q) - 16 * q)  # the maxima
    widest = spacing = max(1, min(max(best, min(fitting, 2 * best)), one_wave))
    while True:  # a denser sample has more groups, and makes shorter lists
        tiles, rank = length // spacing, boldest_rank(k, spacing)
        if min(QUAD * tiles, MOST_SLOTS) >= GROUPS_PER_RANK * rank or spacing == 1:
            capacity = capacity_for(k, rank, QUAD * tiles, spacing, most_rows)
            groups = QUAD * (strip_length(most_rows) // spacing)  # at the most
            each = 8 * (2 + max(capacity, groups))  # bytes for a query
            fits = q * each <= budget(q)
            small_enough = fits or capacity <= groups or 2 * spacing <= widest
            if spacing == 1 or (small_enough and capacity <= MOST_SLOTS):
                break
        spacing = spacing * 7 // 8
    if capacity > MOST_SLOTS:
        return None

    most = q if fits else budget(q - MMA_M + 1) // each
    queries = ceil_div(q, ceil_div(q, max(1, min(most, MOST_ROWS))))
    query_tiles = ceil_div(queries, MOST_TILE_M)
    leads = leads and is_worth_leading(query_tiles, all_tiles, d, sms)
    passing = WARP_QUERIES * TILE_N * rank * spacing  # groups, in n tiles of one warp
    return Plan(
        queries=queries,
        warpgroups=ceil_div(queries, query_tiles * MMA_M),
        threads=threads_for(queries, capacity, sms),
        spacing=spacing,
        rank=rank,
        sample_threads=threads_for(queries, groups, sms),
        capacity=capacity,
        drain_every=max(1, min(QUEUED_AT_A_DRAIN * n // passing, all_tiles)),
        sample_splits=splits_for(query_tiles, tiles, sms),
        splits=splits_for(query_tiles - leads, all_tiles, sms),
        lead_splits=min(sms, all_tiles) if leads else 0,
    )
