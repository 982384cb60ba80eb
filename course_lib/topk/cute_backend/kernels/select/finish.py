"""Step 4: sort the survivors into bins, rank those that share one, and write the best k.

The sort also counts them, and that is the proof: if k scores reach a bound that dropped nothing
above it, they hold the answer.
"""

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32

from ....cute_helpers.threads import thread
from ...tuning import RIVALS, SAMPLE_SORT_ABOVE
from ...variants import Select
from ..rows import Answer, Row, write_winner
from . import cluster
from .counting_sort import BinMap, bin_map, bin_of, sort_into_bins
from .rank_sort import rank_sort
from .storage import Shared
from .survivors import Survivors
from .ties import bin_between, sample_sort, take_ties


class Outcome(NamedTuple):
    survivors: Survivors
    proved: Boolean
    inside: Int32  # survivors that reach the team's highest bound
    written: Boolean  # they are in the answer already


@cute.jit
def prove(survivors: Survivors, answer: Answer, row: Row, smem: Shared, config: Select) -> Outcome:
    """Sort the survivors into bins, unless they are plainly too few or too many."""
    k, inside, proved = answer.k, survivors.total, Boolean(False)
    if (inside <= smem.capacity) & ((inside >= k) | survivors.above_ties):
        inside = sort_into_bins(survivors, k, row, smem, config)
        proved = inside >= k
        if survivors.above_ties & ~proved:
            proved = take_ties(survivors.low - 1, inside, answer, row, smem, config)
        if ~proved:  # nothing may be on its way when the team starts over
            cluster.wait_for(cluster.KEYS, smem, config)
    return Outcome(survivors, proved, inside, Boolean(False))


@cute.jit
def sort_survivors(
    survivors: Survivors, answer: Answer, row: Row, smem: Shared, config: Select
) -> Outcome:
    """`prove`, or the short cut for a cluster with few survivors, which writes them too."""
    total, outcome = survivors.total, Outcome(survivors, Boolean(False), Int32(0), Boolean(False))
    if cutlass.const_expr(config.blocks == 1):
        outcome = prove(survivors, answer, row, smem, config)
    elif (total >= answer.k) & (total <= config.rank_sort_most) & ~survivors.above_ties:
        inside = rank_sort(survivors, answer, row, smem, config)
        outcome = Outcome(survivors, inside >= answer.k, inside, inside >= answer.k)
    else:
        outcome = prove(survivors, answer, row, smem, config)
    return outcome


@cute.jit
def own_places(winners: Int32, bins: BinMap, smem: Shared, config: Select) -> tuple[Int32, Int32]:
    """The part of `binned` that this block writes: whole bins, up to that of the last winner."""
    first, last = Int32(0), Int32(0)
    if cutlass.const_expr(config.blocks > 1):
        first, last = smem.first[0], smem.last[0]
        cluster.wait_for(cluster.KEYS, smem, config)  # as late as possible
    elif winners > 0:
        last = smem.starts[bin_of(smem.binned[winners - 1], bins) + 1]
    return first, last


@cute.jit
def write_bins(
    bins: Any, places: tuple[Int32, Int32], answer: Answer, row: Row, smem: Shared, config: Select
) -> None:
    """A survivor's rank is its bin's start, plus the few in its bin that beat it.

    If no order is wanted, only the bin of the k-th needs ranks.
    """
    settled = (answer.k - int(config.sliced)) * Int32(~answer.ordered)  # a slice ends on its worst
    find_bin, binned = bin_of, smem.binned
    if cutlass.const_expr(not isinstance(bins, BinMap)):  # then they are a sample sort's splitters
        find_bin, binned = bin_between, smem.packed
    for i in cutlass.range(places[0] + thread(), places[1], config.threads, unroll=1):
        packed, place = binned[i], Int32(i)
        bin = find_bin(packed, bins)
        start, end = smem.starts[bin], smem.starts[bin + 1]
        if end > settled:
            place = start  # Later bins all lose, so it does no harm to go past the end.
            for j in cutlass.range(start, end, RIVALS, unroll=1):
                place += sum([Int32(binned[j + r] > packed) for r in range(RIVALS)])
        if place < answer.k:
            write_winner(answer, place, packed, row)


@cute.jit
def write_ranked(outcome: Outcome, answer: Answer, row: Row, smem: Shared, config: Select) -> None:
    """Write what `prove` has sorted."""
    survivors, winners = outcome.survivors, cutlass.min(answer.k, outcome.inside)
    if smem.equalised[0] == 0:
        bins = bin_map(survivors, config.sort_bins)
        write_bins(bins, own_places(winners, bins, smem, config), answer, row, smem, config)
    else:
        even = bin_map(survivors, config.histogram_bins, smem.histogram)
        first, last = own_places(winners, even, smem, config)
        if (smem.fullest[0] > SAMPLE_SORT_ABOVE) & (last - first > SAMPLE_SORT_ABOVE):
            splitters = sample_sort(first, last, smem, config)
            write_bins(splitters, (first, last), answer, row, smem, config)
        else:
            write_bins(even, (first, last), answer, row, smem, config)
