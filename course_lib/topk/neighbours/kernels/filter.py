"""Filter: score the whole corpus, and add whatever reaches a query's bound to its list.

A list proves its own answer: if its count is from k to its capacity, it holds the best k. There
are three attempts, and in the later ones a CTA whose lists are all proved leaves at once.

    SAMPLED      with the sample's bound. This nearly always settles every query.
    REVIEWED     for a list that overflowed, with the k-th best of what it held as the bound
    ALONE        for whatever is left. One CTA walks the whole corpus, so it can shorten a list
                 whenever that fills. This is slow, and cannot fail.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_helpers import bits_of, index_in, key_in, pack
from course_lib.topk.formats import Order
from course_lib.topk.neighbours.variant import QUAD, TILE_K, TILE_N, WARP, Variant

from . import lists as listing
from . import metrics, product
from .lists import CLOSED, OPEN, TEAM_SIZES, Lists, line_up
from .matrices import Source, matrix, rows_of, source_of
from .product import Pipeline
from .queue import Queue, allocate_queue, drain, enqueue, groups_that_pass, set_thresholds

SAMPLED, REVIEWED, ALONE = range(3)  # the attempts
WARP_QUERIES = 16  # as `wgmma` lays out its result


class Search(NamedTuple):
    """What all the attempts share."""

    lists: Lists
    mBounds: cute.Tensor  # (query): a packed key from the sample, and later from the review
    mTerms: cute.Tensor  # (corpus row, tile), with no tiles if the terms are not to be kept
    n: Int32
    k: Int32


def sampled_bound(search: Search, query: Int32, term: Float32, variant: Variant) -> Int64:
    """The least packed key that the first attempt keeps."""
    q, order = search.lists.mScores.shape[0], variant.order
    sampled = search.mBounds[cutlass.min(query, q - 1)]
    maximum = bits_of(key_in(sampled), order).bitcast(Float32)
    score = metrics.with_query_term(maximum, term, variant.metric)
    bound = pack(listing.score_key(score, order), index_in(sampled))
    return cutlass.select_(query < q, bound, Int64(CLOSED))


@cute.jit
def later_bound(search: Search, query: Int32, attempt: cutlass.Constexpr[int]) -> Int64:
    """The same for a later attempt: CLOSED, if the query does not need it."""
    (q, capacity), bound = search.lists.mScores.shape, Int64(CLOSED)
    if query < q:
        bound = search.mBounds[query]
        if cutlass.const_expr(attempt == ALONE):
            count = search.lists.mCounts[query]
            bound = bound if count > capacity else Int64(CLOSED)
            bound = Int64(OPEN) if count < search.k else bound
    return bound


@cute.jit
def make_room(
    search: Search, queue: Queue, first_query: Int32, last: Boolean, order: cutlass.Constexpr[Order]
) -> None:
    """When ALONE: shorten each of the warp's lists that another tile might overflow."""
    lists, lane, first = search.lists, cute.arch.lane_idx(), cute.arch.warp_idx() * WARP_QUERIES
    for mine in range(first, first + WARP_QUERIES):
        if cute.arch.vote_any_sync(queue.sBounds[mine] != CLOSED):
            query = first_query + mine
            count = cute.arch.make_warp_uniform(lists.mCounts[query])
            if count + TILE_N > lists.mScores.shape[1]:
                bound, count = listing.keep_best(lists, query, count, search.k, order), search.k
                if lane == 0:
                    queue.sBounds[mine] = bound
            if last:
                listing.pad(lists, query, count + lane, WARP, order)
    cute.arch.sync_warp()


@cute.jit
def consume(
    search: Search,
    pipe: Pipeline,
    queue: Queue,
    mQ: cute.Tensor,
    first_query: Int32,
    turns: Int32,
    attempt: cutlass.Constexpr[int],
    variant: cutlass.Constexpr[Variant],
) -> None:
    """A consumer's whole life."""
    tCcX, order = product.my_coordinates(variant), variant.order
    mine = [tCcX[i, 0][0] for i in range(2)]
    queries = [first_query + query for query in mine]
    terms = product.query_terms(mQ, queries, variant)
    if cutlass.const_expr(attempt == SAMPLED):
        bounds = [sampled_bound(search, queries[i], terms[i], variant) for i in range(2)]
    else:
        bounds = [later_bound(search, query, attempt) for query in queries]
    cute.arch.sync_warp()
    if cute.arch.lane_idx() % QUAD == 0:
        for i in cutlass.range_constexpr(2):
            queue.sBounds[mine[i]], queue.sTerms[mine[i]] = bounds[i], terms[i]
            if (attempt == ALONE) & (bounds[i] != CLOSED):
                search.lists.mCounts[queries[i]] = 0
    cute.arch.sync_warp()

    rThresholds = cute.make_rmem_tensor(2, Float32)
    set_thresholds(rThresholds, queue, mine, Int32(0), order)
    first_slot, queued = cute.arch.warp_idx() * WARP, Int32(0)
    for turn in range(turns):
        first_row = product.tile_at(turn) * TILE_N
        tCrX = product.multiply(pipe, turn, variant)
        passed = groups_that_pass(tCrX, terms, rThresholds, variant)
        place, total = line_up(passed != 0)
        while total > 0:  # each round takes one group from every lane that has any
            if queued + total > WARP:
                drain(queue, queued, search.lists, first_query, search.n, variant)
                set_thresholds(rThresholds, queue, mine, first_row, order)  # ties may be late now
                queued = Int32(0)
            if passed != 0:
                enqueue(queue, first_slot + queued + place, tCrX, tCcX, passed & -passed, first_row)
                passed &= passed - 1
            queued += total
            place, total = line_up(passed != 0)
        if cutlass.const_expr(attempt == ALONE):
            last = turn == turns - 1
            if (queued > 0) | last:
                drain(queue, queued, search.lists, first_query, search.n, variant)
                make_room(search, queue, first_query, last, order)
                set_thresholds(rThresholds, queue, mine, first_row, order)
                queued = Int32(0)
    drain(queue, queued, search.lists, first_query, search.n, variant)


@cute.jit
def supply_terms(
    pipe: Pipeline,
    mTerms: cute.Tensor,
    squaring: Boolean,
    turns: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """The norm warps' whole life. Squaring slows the product by a sixth, so it is done once."""
    rows = product.my_rows(variant)
    for turn in range(turns):
        tile = product.tile_at(turn)
        if squaring:
            terms = product.corpus_terms(pipe, turn, variant)
            product.hand_over(pipe, turn, terms, variant)
            if tile < mTerms.shape[1]:
                for i in cutlass.range_constexpr(len(rows)):
                    mTerms[rows[i], tile] = terms[i]
        else:
            product.hand_over(pipe, turn, [mTerms[row, tile] for row in rows], variant)


@cute.kernel
def filter_kernel(
    queries: Source,
    corpus: Source,
    mQ: cute.Tensor,
    search: Search,
    tiles_done: Int32,  # of queries, by an earlier launch of the same attempt
    attempt: cutlass.Constexpr[int],
    variant: cutlass.Constexpr[Variant],
) -> None:
    """One attempt, for a tile of queries and a share of the corpus."""
    smem = cutlass.memory.SmemAllocator()
    pipe = product.allocate_pipeline(smem, mQ.shape[1], variant)
    queue = allocate_queue(smem, variant)
    query_tile = tiles_done + cute.arch.block_idx()[0]
    first_query = query_tile * variant.tile_m
    cute.arch.griddepcontrol_wait()
    cute.arch.griddepcontrol_launch_dependents()

    unsettled = Boolean(attempt == SAMPLED)
    if cutlass.const_expr(attempt != SAMPLED):  # each warp looks at all the queries, so all agree
        for first in cutlass.range_constexpr(0, variant.tile_m, WARP):
            query = first_query + first + cute.arch.lane_idx()
            unsettled |= later_bound(search, query, attempt) != CLOSED
        unsettled = cute.arch.vote_any_sync(unsettled)
    if unsettled:
        first_launch = (tiles_done == 0) & (attempt == SAMPLED)
        squaring = first_launch | (search.mTerms.shape[1] == 0)
        product.open_pipeline(pipe, squaring, variant)
        turns = product.tiles_of_this_cta(cute.ceil_div(search.n, TILE_N))
        if product.is_producer(variant):
            gC = cute.local_tile(corpus.coordinates, (TILE_N, TILE_K), (None, None))
            product.produce(pipe, queries, corpus, gC, query_tile, turns, Int32(1), variant)
        elif product.warpgroup_index() == variant.warpgroups:
            if cutlass.const_expr(variant.norm_warps > 0):
                supply_terms(pipe, search.mTerms, squaring, turns, variant)
        else:
            consume(search, pipe, queue, mQ, first_query, turns, attempt, variant)


@cute.kernel
def review_kernel(
    search: Search, size: cutlass.Constexpr[int], order: cutlass.Constexpr[Order]
) -> None:
    """After the first attempt: pad each list for `topk`, or empty it if it overflowed.

    The k-th best of what a full list holds is a better bound than the sample's.
    """
    lists, (q, capacity) = search.lists, search.lists.mScores.shape
    team = listing.join_team(lists, size)
    cute.arch.griddepcontrol_wait()
    cute.arch.griddepcontrol_launch_dependents()
    if team.query < q:
        count, bound = lists.mCounts[team.query], Int64(CLOSED)
        if count > capacity:
            listing.sort_from(team, lists, capacity, Int64(OPEN), size, order)
            count, bound = Int32(0), team.sKeys[search.k - 1]
            if team.thread == 0:
                lists.mCounts[team.query] = 0
        listing.pad(lists, team.query, count + team.thread, size, order)
        if team.thread == 0:
            search.mBounds[team.query] = bound


@cute.jit
def launch(
    queries: Int64,
    corpus: Int64,
    q: Int32,
    n: Int32,
    d: Int32,
    query_stride: Int64,
    corpus_stride: Int64,
    bounds: Int64,
    terms: Int64,
    scores: Int64,
    rows: Int64,
    counts: Int64,
    k: Int32,
    capacity: Int32,
    lead_splits: Int32,
    splits: Int32,
    stream: CUstream,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """All the attempts. Afterwards every list holds its query's best k, and is padded.

    With `lead_splits`, the first tile of queries goes ahead, and keeps the corpus's terms.
    """
    mQ = rows_of(queries, q, d, query_stride, variant)
    mC = rows_of(corpus, n, d, corpus_stride, variant)
    sources = source_of(mQ, variant.tile_m, variant), source_of(mC, TILE_N, variant)
    query_tiles = cute.ceil_div(q, variant.tile_m)
    leads = Int32((lead_splits > 0) & (query_tiles > 1))
    kept_terms = cute.make_layout((TILE_N, leads * cute.ceil_div(n, TILE_N)))
    search = Search(
        listing.lists_at(scores, rows, counts, q, capacity),
        matrix(bounds, cute.make_layout(q), Int64),
        matrix(terms, kept_terms, Float32),
        n,
        k,
    )
    on = {"stream": stream, "use_pdl": variant.dependent}
    for done in cutlass.range(leads + 1, unroll=1):
        grid = (Int32(1), lead_splits) if done < leads else (query_tiles - done, splits)
        filter_kernel(*sources, mQ, search, done, SAMPLED, variant).launch(
            **product.launch_of(*grid, variant), **on
        )
    for i in cutlass.range_constexpr(len(TEAM_SIZES)):
        if listing.suits(TEAM_SIZES[i], search.lists):
            teams = listing.launch_of_teams(TEAM_SIZES[i], search.lists)
            review_kernel(search, TEAM_SIZES[i], variant.order).launch(**teams, **on)
    filter_kernel(*sources, mQ, search, Int32(0), REVIEWED, variant).launch(
        **product.launch_of(query_tiles, splits, variant), **on
    )
    filter_kernel(*sources, mQ, search, Int32(0), ALONE, variant).launch(
        **product.launch_of(query_tiles, 1, variant), **on
    )
