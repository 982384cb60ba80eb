"""Filter: score the whole corpus, and add whatever reaches a query's bound to its list.

A list proves its own answer: if its count is from k to its capacity, it holds the best k. There
are three attempts, and in the later ones a CTA whose queries all have their answers leaves at once.

    SAMPLED      with the sample's bound. This nearly always settles every query. The first tile
                 of queries may go ahead, LEADING, and keep the corpus's terms for the others.
    REVIEWED     for a list that overflowed, with the k-th best of what it held as the bound
    ALONE        for whatever is left. One CTA walks the whole corpus, so it can shorten a list
                 whenever that fills. This is slow, and cannot fail.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.cute_helpers.threads import wait_for_input
from course_lib.topk.neighbours.variant import (
    ALONE,
    LEADING,
    QUAD,
    REVIEWED,
    SAMPLED,
    TILE_K,
    TILE_N,
    WARP,
    WARP_QUERIES,
    Variant,
)

from . import pipeline, product
from .lists import CLOSED, Lists, keep_best, line_up, lists_at
from .matrices import Source, matrix, rows_of, source_of
from .pipeline import Pipeline
from .queue import Queue, allocate_queue, drain, enqueue, groups_that_pass, set_thresholds


class Search(NamedTuple):
    """What all the attempts share."""

    lists: Lists
    mTerms: cute.Tensor  # (corpus row, tile), with no tiles if the terms are not to be kept
    n: Int32
    k: Int32
    drain_every: Int32  # tiles


@cute.jit
def bound_of(lists: Lists, query: Int32, alone: cutlass.Constexpr[bool]) -> Int64:
    """The least packed key that an attempt keeps: CLOSED, if the query does not need it."""
    (q, capacity), bound = lists.mKeys.shape, Int64(CLOSED)
    if query < q:
        bound = lists.mBounds[query]
        if cutlass.const_expr(alone):
            bound = bound if lists.mCounts[query] > capacity else Int64(CLOSED)
    return bound


@cute.jit
def make_room(search: Search, queue: Queue, first_query: Int32) -> None:
    """When ALONE: shorten each of the warp's lists that another tile might overflow."""
    lists, first = search.lists, cute.arch.warp_idx() * WARP_QUERIES
    for mine in range(first, first + WARP_QUERIES):
        if cute.arch.vote_any_sync(queue.sBounds[mine] != CLOSED):
            count = cute.arch.make_warp_uniform(lists.mCounts[first_query + mine])
            if count + TILE_N > lists.mKeys.shape[1]:
                bound = keep_best(lists, first_query + mine, count, search.k)
                if cute.arch.lane_idx() == 0:
                    queue.sBounds[mine] = bound
    cute.arch.sync_warp()


@cute.jit
def consume(
    search: Search,
    pipe: Pipeline,
    queue: Queue,
    mQ: cute.Tensor,
    first_query: Int32,
    turns: Int32,
    alone: cutlass.Constexpr[bool],
    variant: cutlass.Constexpr[Variant],
) -> None:
    """A consumer's whole life."""
    tCcX, order = product.my_coordinates(variant), variant.order
    mine = [tCcX[i, 0][0] for i in range(2)]
    queries = [first_query + query for query in mine]
    bounds = [bound_of(search.lists, query, alone) for query in queries]
    terms = product.query_terms(mQ, queries, variant)
    cute.arch.sync_warp()
    if cute.arch.lane_idx() % QUAD == 0:
        for i in cutlass.range_constexpr(2):
            queue.sBounds[mine[i]], queue.sTerms[mine[i]] = bounds[i], terms[i]
            if (bounds[i] != CLOSED) & alone:
                search.lists.mCounts[queries[i]] = 0
    cute.arch.sync_warp()

    rThresholds = cute.make_rmem_tensor(2, Float32)
    set_thresholds(rThresholds, queue, mine, Int32(0), order)
    first_slot, queued, next_drain = cute.arch.warp_idx() * WARP, Int32(0), Int32(0)
    for turn in range(turns):
        first_row = pipeline.tile_at(turn) * TILE_N
        tCrX = product.multiply(pipe, turn, variant)
        passed = groups_that_pass(tCrX, terms, rThresholds, variant)
        place, total = line_up(passed != 0)
        found = total > 0
        # A warp that drains holds up its whole warpgroup, so all four drain on the same turns.
        if turn == next_drain:
            next_drain = cutlass.min(next_drain + search.drain_every, turns)
        due = (turn == next_drain - 1) | alone
        while (total > 0) | (due & (queued > 0)):  # a round takes one group from each lane
            if (queued + total > WARP) | (total == 0):
                drain(queue, queued, search.lists, first_query, search.n, variant)
                set_thresholds(rThresholds, queue, mine, first_row, order)  # ties may be late now
                queued = Int32(0)
            if passed != 0:
                enqueue(queue, first_slot + queued + place, tCrX, tCcX, passed & -passed, first_row)
                passed &= passed - 1
            queued += total
            place, total = line_up(passed != 0)
        if cutlass.const_expr(alone):  # noqa: SIM102
            if found:
                make_room(search, queue, first_query)
                set_thresholds(rThresholds, queue, mine, first_row, order)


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
        tile = pipeline.tile_at(turn)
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
    tiles_done: Int32,  # of queries, by the LEADING launch
    attempt: Int32,
    alone: cutlass.Constexpr[bool],
    variant: cutlass.Constexpr[Variant],
) -> None:
    """One attempt, for a tile of queries and a share of the corpus."""
    smem = cutlass.memory.SmemAllocator()
    pipe = pipeline.allocate_pipeline(smem, mQ.shape[1], variant)
    queue = allocate_queue(smem, variant)
    query_tile = tiles_done + cute.arch.block_idx()[0]
    first_query = query_tile * variant.tile_m
    turns = pipeline.tiles_of_this_cta(cute.ceil_div(search.n, TILE_N))
    gC = cute.local_tile(corpus.coordinates, (TILE_N, TILE_K), (None, None))
    squaring = (attempt == LEADING) | (search.mTerms.shape[1] == 0)
    unsettled = attempt < REVIEWED
    if pipeline.is_producer(variant) & unsettled:
        product.prefetch(pipe, corpus, gC, turns)
    pipeline.open_pipeline(pipe, squaring, variant)
    wait_for_input(variant.dependent)

    if ~unsettled:  # each warp looks at all the queries, so all agree
        for first in cutlass.range_constexpr(0, variant.tile_m, WARP):
            query = first_query + first + cute.arch.lane_idx()
            unsettled |= bound_of(search.lists, query, alone) != CLOSED
        unsettled = cute.arch.vote_any_sync(unsettled)
        cute.arch.sync_threads()  # before any count changes
    if unsettled:
        if pipeline.is_producer(variant):
            product.produce(pipe, queries, corpus, gC, query_tile, turns, Int32(1), variant)
        elif pipeline.warpgroup_index() == variant.warpgroups:
            if cutlass.const_expr(variant.norm_warps > 0):
                supply_terms(pipe, search.mTerms, squaring, turns, variant)
        else:
            consume(search, pipe, queue, mQ, first_query, turns, alone, variant)


@cute.jit
def launch(
    queries: Int64, corpus: Int64, q: Int32, n: Int32, d: Int32,
    query_stride: Int64, corpus_stride: Int64,
    workspace: Int64, capacity: Int32, k: Int32, drain_every: Int32,
    terms: Int64, attempt: Int32, splits: Int32,
    stream: CUstream, variant: cutlass.Constexpr[Variant],
) -> None:  # fmt: skip
    """One attempt. `terms` is 0 if no tile of queries leads."""
    mQ = rows_of(queries, q, d, query_stride, variant)
    mC = rows_of(corpus, n, d, corpus_stride, variant)
    sources = source_of(mQ, variant.tile_m, variant), source_of(mC, TILE_N, variant)
    leads = Int32(terms != 0)
    mTerms = matrix(terms, cute.make_layout((TILE_N, leads * cute.ceil_div(n, TILE_N))), Float32)
    search = Search(lists_at(workspace, q, capacity), mTerms, n, k, drain_every)
    done = leads * Int32(attempt == SAMPLED)
    query_tiles = Int32(1) if attempt == LEADING else cute.ceil_div(q, variant.tile_m) - done
    for alone in cutlass.range_constexpr(2):
        if (Int32(attempt == ALONE) == alone) & (query_tiles > 0):
            filter_kernel(*sources, mQ, search, done, attempt, bool(alone), variant).launch(
                **pipeline.launch_of(query_tiles, splits, variant), stream=stream
            )
