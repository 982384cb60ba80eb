"""A row with a k: the select kernel's steps, and the draw as their epilogue.

Their answer goes to shared memory. Each block of a cluster fills some of its places and leaves 0
in the rest, and then sends them all to block 0, where a scan of the weights gives every prefix.
"""

import functools
import operator

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64

from ...cute_backend.kernels.rows import Answer, row_of
from ...cute_backend.kernels.select import cluster
from ...cute_backend.kernels.select import storage as select_storage
from ...cute_backend.kernels.select.kernel import select_row
from ...cute_backend.kernels.select.team import block_in_team, team_number
from ...cute_backend.kernels.select.tiles import partition
from ...cute_backend.variants import WARP, SelectTuning
from ...cute_helpers import ballot, warp_sum
from ...cute_helpers.threads import (
    exclusive_scan,
    lane,
    thread,
    warp,
)
from ..settings import Variant
from .call import Call, read_uniform, write_token
from .messages import receive
from .options import Filters, filters_of, read_options
from .storage import Shared
from .weights import (
    NO_LOGIT,
    across_warp,
    exponent_of,
    is_likely,
    logit_of,
    logprob_of,
    nucleus_of,
    target_of,
    weight_of,
)


@cute.jit
def expect_winners(smem: Shared, config: Variant) -> None:
    for pair in cutlass.range(thread(), config.winners // 2, config.team.threads, unroll=1):
        smem.pairs[None, pair, 0].fill(0)
    if cutlass.const_expr(config.team.blocks > 1):  # noqa: SIM102
        if thread() == 0:
            cute.arch.mbarrier_init(smem.arrived, 1)


@cute.jit
def send_winners(smem: Shared, config: Variant) -> None:
    cute.arch.sync_threads()
    if cutlass.const_expr(config.team.blocks > 1):
        block = block_in_team(config.team)
        if block > 0:
            for pair in cutlass.range(thread(), config.winners // 2, config.team.threads, unroll=1):
                words = tuple(smem.pairs[i, pair, 0] for i in range(4))
                place = smem.pairs[None, pair, block].iterator
                cute.arch.store_async_dsmem(place, words, smem.arrived, Int32(0))


def winner(place: Int32, smem: Shared, config: Variant) -> tuple[Float32, Int32]:
    """Its logit and its column, from whichever block had them."""
    blocks = range(config.team.blocks)
    theirs = [[smem.winners[word, place, block] for block in blocks] for word in (0, 1)]
    bits, column = (functools.reduce(operator.or_, words) for words in theirs)
    return logit_of(bits, config.team.order), column


@cute.jit
def add_up_warps(mass: Int64, sSums: cute.Tensor) -> tuple[Int64, Int64]:
    """The sum of `mass` over the lower warps of those that draw, and over them all."""
    warps, mass = cute.size(sSums), across_warp(warp_sum, mass)
    if cutlass.const_expr(warps == 1):
        return Int64(0), mass
    if lane() == 0:
        sSums[warp()] = mass
    cute.arch.barrier(barrier_id=1, number_of_threads=WARP * warps)
    mass = sSums[lane()] if lane() < warps else Int64(0)
    below = mass if lane() < warp() else Int64(0)
    return across_warp(warp_sum, below), across_warp(warp_sum, mass)


@cute.jit
def draw(
    k: Int32, filters: Filters, uniform: Int32, call: Call, smem: Shared, config: Variant
) -> None:
    """Each thread has the next few winners, best first."""
    each, (best, _) = config.winners // config.drawers, winner(Int32(0), smem, config)
    places = [thread() * each + i for i in range(each)]
    logits, columns = zip(*[winner(place, smem, config) for place in places], strict=True)
    exponents = [exponent_of(logit, best, filters) for logit in logits]
    weights = [Int64(weight_of(exponents[i])) if places[i] < k else Int64(0) for i in range(each)]
    below, total = add_up_warps(sum(weights), smem.sums[None, 0])
    start = below + across_warp(exclusive_scan, sum(weights))
    befores = [start + sum(weights[:i]) for i in range(each + 1)]

    nucleus, kept = nucleus_of(total, filters), Int64(0)
    for i in cutlass.range_constexpr(each):
        is_kept = (befores[i] < nucleus) & is_likely(exponents[i], filters)
        kept += weights[i] if is_kept else Int64(0)
    _, kept = add_up_warps(kept, smem.sums[None, 1])

    target, column, exponent = target_of(kept, uniform), columns[0], exponents[0]
    for i in cutlass.range_constexpr(1, each):
        if befores[i] < target:
            column, exponent = columns[i], exponents[i]
    if (befores[0] < target) & (target <= befores[each]):
        write_token(call, column, logprob_of(exponent, kept), config.team)
    if (thread() == 0) & (best == NO_LOGIT):
        write_token(call, Int32(-1), Float32(NO_LOGIT), config.team)


def winners_needed(filters: Filters, selected: Int32) -> tuple[Int32, Boolean]:
    """How many, and whether so many are selected. A greedy row, whose top-p is 0, needs one."""
    k = cutlass.max(filters.k, Int32(filters.top_p == 0))
    return k, (k > 0) & (k <= selected)


@cute.jit
def draw_from_winners(
    call: Call, tuning: SelectTuning, mixed: Boolean, smem: Shared, config: Variant
) -> tuple[Boolean, Int32]:
    """Returns whether that could be done, and the row's options. `mixed` rows may have no k."""
    team, selected = config.team, tuning.slice_size
    scratch = select_storage.Shared(team, tuning.capacity)
    expect_winners(smem, config)
    cluster.open_mbarriers(scratch, team)
    row = row_of(call.mX[team_number(team), None], team.order, team.alignment)
    no_groups = cute.make_tensor(smem.sums.iterator, Int32(0))
    tiles = partition(row, tuning.tiles, no_groups, scratch, team)
    given, served = read_options(call.options, team_number(team)), Boolean(True)
    if mixed:  # otherwise, it is better to select in vain than to wait for the row's k
        _, served = winners_needed(filters_of(given, row.length), selected)
    if ballot(served) == 0:  # after a vote, the compiler knows that the lanes agree
        cluster.wait_until_open(team)
    else:
        values, columns = smem.winners[0, None, 0], smem.winners[1, None, 0]
        answer = Answer(values, columns, selected, ordered=Boolean(True))
        best = select_row(tiles, tuning.rank, answer, scratch, team).survivors.best
        send_winners(smem, config)
        uniform, filters = read_uniform(call, team), filters_of(given, row.length)
        k, served = winners_needed(filters, selected)
        served &= best < team.order.format.infinity  # `topk` puts any NaN first
        if (block_in_team(team) == 0) & (thread() < config.drawers):
            if cutlass.const_expr(team.blocks > 1):
                receive(smem.arrived, 8 * config.winners * (team.blocks - 1), team)
            if served:
                draw(k, filters, uniform, call, smem, config)
    return ballot(served) != 0, given
