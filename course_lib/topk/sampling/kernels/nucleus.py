"""A row with no k. Its team holds it in shared memory, and makes three passes over it.

1. Find the best logit.
2. Add up the weights in a histogram. That shows in which bin the nucleus ends and, to within a
   token, where the uniform lands.
3. List the tokens in those bins, and draw from them: see `candidates.py`.
"""

import math
from functools import partial, reduce

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64, Uint32

from ...cute_backend.kernels.rows import row_of
from ...cute_backend.kernels.select.cluster import wait_until_open
from ...cute_backend.kernels.select.team import block_in_team, team_number
from ...cute_backend.variants import WARP
from ...cute_helpers import best_key, index_in, warp_max
from ...cute_helpers.instructions import on_scores
from ...cute_helpers.threads import lane, thread, warp
from ...cute_helpers.words import pinned
from ..settings import LISTED, WEIGHT_BITS, Variant
from . import histogram
from .bins import BinMap, bin_map, bin_of, weigh, weight_above
from .call import Call, read_uniform, write_token
from .candidates import Where, draw_by_searching, draw_from_candidates, gather
from .histogram import Stretch
from .messages import open_mbarriers, receive, send
from .options import filters_of, read_options
from .passes import Tiles, fetch, fold
from .search import Span, logit_for, search, span_of, tally
from .storage import BEST, Shared
from .weights import NO_LOGIT, exponent_of, is_likely, logits_in, nucleus_of, target_of, weight_of

AT_ONCE = 8  # atomics that a thread has on their way: more would cost too many registers


@cute.jit
def get_ready(tiles: Tiles) -> None:
    """While the tiles are on their way."""
    smem, team = tiles.smem, tiles.config.team
    open_mbarriers(smem, tiles.config)
    histogram.clear(smem, team)
    if thread() == 0:
        smem.listed[0] = smem.phase[0] = 0
    cute.arch.sync_threads()
    wait_until_open(team)


def _keep_best(tiles: Tiles, words: list[Int32], _first: Int32, best: Int32) -> Int32:
    """Unlike `topk`'s maximum, this one passes over a NaN."""
    return reduce(lambda a, b: on_scores("max", [a, b], tiles.row.order.format), words, best)


@cute.jit
def find_best(tiles: Tiles) -> Float32:
    """Pass 1. Every warp tells every block its best."""
    smem, team = tiles.smem, tiles.config.team
    word = fold(partial(_keep_best, tiles), Int32(team.order.last_score), tiles)
    key, teller = warp_max(best_key([word], team.order)), block_in_team(team) * team.warps + warp()
    if lane() < team.blocks:
        send([key], smem.bests[None, teller], lane(), BEST, smem, team)
    count = cute.size(smem.bests)
    receive(smem.mbarriers + BEST, 4 * count, team)
    keys = [smem.bests[(first + lane()) & (count - 1)] for first in range(0, count, WARP)]
    return logit_for(warp_max(reduce(cutlass.max, keys)), tiles.row)


def fill_bins(bins: BinMap, tiles: Tiles) -> None:
    """Pass 2."""

    def entry(logit: Float32) -> tuple[Boolean, Int32, Uint32]:
        exponent = exponent_of(logit, bins.best, bins.filters)
        return is_likely(exponent, bins.filters), bin_of(logit, bins), weight_of(exponent)

    def step(words: list[Int32], _first: Int32, state: Int32) -> Int32:
        logits = logits_in(words, tiles.row.order)
        for first in range(0, len(logits), AT_ONCE):
            histogram.add([*map(entry, logits[first : first + AT_ONCE])], tiles.smem)
        return state

    fold(step, Int32(0), tiles)


@cute.jit
def _targets(
    bins: BinMap, mass_of_k: Int64, uniform: Int32, groups: Stretch, binned: Int64, spare: Int64
) -> tuple[Int64, Int64]:
    """The kept mass is the nucleus's, and less than a token more. Warps 0 and 1 try those two ends.

    Warp 2 looks for the end of the nucleus. The notes are the nucleus's mass, and that in the bins.
    """
    total = mass_of_k if mass_of_k > 0 else binned + spare
    nucleus = cutlass.min(nucleus_of(total, bins.filters), binned)  # min-p may cut it short
    heaviest = Int64(weight_above(histogram.reaching(nucleus, groups).number * WARP, bins))
    kept = nucleus if warp() == 0 else cutlass.min(nucleus + heaviest, binned)
    target = target_of(kept, uniform)
    return target if warp() < 2 else nucleus, nucleus if warp() == 0 else binned


@cute.jit
def choose_bins(bins: BinMap, mass_of_k: Int64, uniform: Int32, tiles: Tiles) -> Where:
    found, notes = histogram.find_bins(
        partial(_targets, bins, mass_of_k, uniform), tiles.smem, tiles.config.team
    )
    (first, last, edge), (nucleus, binned, _) = found, notes
    number = edge.number if nucleus < binned else Int32(-1)
    return Where(first, last, edge._replace(number=number), nucleus)


def _one_each(_logit: Float32) -> Uint32:
    return Uint32(1)


def find_top_k(k: Int32, bins: BinMap, tiles: Tiles) -> tuple[Int32, Int64]:
    """The column of the k-th best, or of the last that may weigh anything, and the mass so far."""
    row, reach = tiles.row, (WEIGHT_BITS + 2) / bins.filters.scale
    span = span_of(bins.best, bins.best - reach, row)
    kth, _ = search(span, _one_each, Int64(k), tiles)
    _, mass = tally(Span(span.high, kth), partial(weigh, bins), Int64(1), tiles)
    histogram.start_over(tiles.smem, tiles.config.team)
    return index_in(kth, row.spare), mass


@cute.jit
def draw_from_row(call: Call, given: Int32 | None, smem: Shared, config: Variant) -> None:
    """`given` is the row's options, if they have been read."""
    team = config.team
    number = pinned(team_number(team))  # or select's copy of the row would be kept, and spill
    tiles = fetch(row_of(call.mX[number, None], team.order, team.alignment), smem, config)
    if cutlass.const_expr(given is None):
        given = read_options(call.options, number)
    get_ready(tiles)
    bins = bin_map(filters_of(given, tiles.row.length), tiles.row.length)
    best = find_best(tiles)
    bins, uniform = bins._replace(best=best), read_uniform(call, team)

    k = Int32(1) if best == math.inf else bins.filters.k  # the first +inf wins
    kth, mass_of_k = Int32(-1), Int64(0)
    if (k > 0) & (best > NO_LOGIT):
        kth, mass_of_k = find_top_k(k, bins, tiles)
    if cute.math.abs(best) < math.inf:
        fill_bins(bins, tiles)
        where = choose_bins(bins, mass_of_k, uniform, tiles)
        count = gather(where, bins, tiles)
        if count <= LISTED:
            draw_from_candidates(count, where, bins, tiles, uniform, call)
        else:
            draw_by_searching(where, bins, tiles, uniform, call)
    elif (thread() == 0) & (block_in_team(team) == 0):
        write_token(call, kth, cutlass.min(best, Float32(0)), team)
