"""The last pass over a row with no k, and its draw.

The *candidates* are the tokens in the bin where the nucleus ends, and in those where the uniform
may land. The histogram gives the mass before a bin, so only they need comparing with each other.
"""

from functools import partial
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32, Int64, Uint32

from ...cute_backend.kernels.rows import packed_key
from ...cute_backend.kernels.select.team import block_in_team
from ...cute_backend.tuning import RIVALS
from ...cute_backend.variants import WARP
from ...cute_helpers import index_in, key_in, warp_sum
from ...cute_helpers.threads import lane, thread, warp
from ..settings import LISTED
from .bins import BinMap, bin_of, logit_above, logit_below, near, weigh
from .call import Call, write_token
from .histogram import Stretch
from .messages import halves, joined, receive, send
from .passes import Tiles, visit_chosen
from .search import logit_for, search, span_of
from .storage import CANDIDATES, COUNTS, KEPT, Shared
from .weights import across_warp, exponent_of, logit_of, logprob_of, target_of


class Where(NamedTuple):
    """The uniform lands in one of the bins from `first` to `last`."""

    first: Stretch
    last: Stretch
    edge: Stretch  # in which the nucleus ends. Number -1 if it takes in all the bins
    nucleus: Int64


@cute.jit
def _weigh_between(first: Int32, last: Int32, bins: BinMap, logit: Float32) -> Uint32:
    bin = bin_of(logit, bins)
    return weigh(bins, logit) if (bin >= first) & (bin <= last) else Uint32(0)


@cute.jit
def _append(smem: Shared, bits: Int32, column: Int32) -> None:
    slot = cute.arch.atomic_add(smem.listed, Int32(1), sem="relaxed", scope="cta")
    if slot < smem.list.shape[1]:
        smem.list[0, slot], smem.list[1, slot] = bits, column


@cute.jit
def gather(where: Where, bins: BinMap, tiles: Tiles) -> Int32:
    """Give every block all the candidates, with their weights, if they fit. Returns how many."""
    row, smem, team = tiles.row, tiles.smem, tiles.config.team
    spans = [(where.first.number, where.last.number), (where.edge.number, where.edge.number)]
    visit_chosen(near(spans, bins), partial(_append, smem), tiles)
    cute.arch.sync_threads()
    own, bits, column = smem.listed[0], Int32(0), Int32(0)
    if thread() < own:
        bits, column = smem.list[0, thread()], smem.list[1, thread()]
    cute.arch.sync_threads()  # the list's memory is free for the team's
    if thread() < team.blocks:
        told = own if own <= team.threads else Int32(LISTED + 1)
        send([told], smem.counts[None, block_in_team(team)], thread(), COUNTS, smem, team)
    logit = logit_of(bits, row.order)
    weight = _weigh_between(*spans[0], bins, logit) | _weigh_between(*spans[1], bins, logit)
    message = [*halves(packed_key(bits, column, row)), Int32(weight), Int32(0)]

    receive(smem.mbarriers + COUNTS, 4 * team.blocks, team)
    counts = smem.counts[lane()] if lane() < team.blocks else Int32(0)
    count, first = warp_sum(counts), warp_sum(counts * Int32(lane() < block_in_team(team)))
    if count <= LISTED:
        if thread() < own:
            for block in cutlass.range_constexpr(team.blocks):
                send(
                    message, smem.candidates[None, first + thread()], block, CANDIDATES, smem, team
                )
        receive(smem.mbarriers + CANDIDATES, 16 * count, team)
    return count


def candidate(number: Int32, smem: Shared) -> tuple[Int64, Int64]:
    """Its packed key and its weight."""
    words = smem.candidates[None, number].load()
    return joined(words[0], words[1]), Int64(Uint32(words[2]))


@cute.jit
def draw_from_candidates(
    count: Int32, where: Where, bins: BinMap, tiles: Tiles, uniform: Int32, call: Call
) -> None:
    """The team's warps take turns at adding up the mass that beats a candidate: no sort."""
    row, smem, team = tiles.row, tiles.smem, tiles.config.team
    packed, weight, before, turn = Int64(0), Int64(0), Int64(0), Int32(0)
    me = warp() * team.blocks + block_in_team(team)
    for number in cutlass.range(me, count, team.warps * team.blocks, unroll=1):
        mine, mass = candidate(number, smem), Int64(0)
        for first in cutlass.range(0, count, RIVALS * WARP, unroll=1):
            for i in cutlass.range_constexpr(RIVALS):
                other = first + i * WARP + lane()
                rival = candidate(other, smem)
                mass += rival[1] if (other < count) & (rival[0] > mine[0]) else Int64(0)
        mass = across_warp(warp_sum, mass)
        if lane() == turn:
            packed, weight, before = *mine, mass
        turn += 1
    logit = logit_for(key_in(packed), row)
    before += where.first.before
    if bin_of(logit, bins) > where.last.number:  # then the bins in between come before it too
        before += where.edge.before - where.last.through

    kept = where.nucleus
    if where.edge.number >= 0:
        if (before < kept) & (kept <= before + weight):
            for block in cutlass.range_constexpr(team.blocks):
                send(halves(before + weight), smem.kept, block, KEPT, smem, team)
        receive(smem.mbarriers + KEPT, 8, team)
        kept = joined(smem.kept[0], smem.kept[1])
    target = target_of(kept, uniform)
    if (before < target) & (target <= before + weight):
        logprob = logprob_of(exponent_of(logit, bins.best, bins.filters), kept)
        write_token(call, index_in(packed, row.spare), logprob, team)


@cute.jit
def draw_by_searching(where: Where, bins: BinMap, tiles: Tiles, uniform: Int32, call: Call) -> None:
    """Search for the nucleus's end, and then for the token. A loop lets one copy serve both."""
    row, team, kept, packed = tiles.row, tiles.config.team, where.nucleus, Int64(0)
    for step in cutlass.range(Int32(where.edge.number < 0), 2, unroll=1):
        first, last, target = where.edge, where.edge.number, kept
        if step == 1:
            first, last, target = where.first, where.last.number, target_of(kept, uniform)
        span = span_of(logit_above(first.number, bins), logit_below(last, bins), row)
        measure = partial(_weigh_between, first.number, last, bins)
        packed, mass = search(span, measure, target - first.before, tiles)
        kept = first.before + mass if step == 0 else kept
    if (thread() == 0) & (block_in_team(team) == 0):
        exponent = exponent_of(logit_for(key_in(packed), row), bins.best, bins.filters)
        write_token(call, index_in(packed, row.spare), logprob_of(exponent, kept), team)
