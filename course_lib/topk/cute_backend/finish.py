"""Step 3, the finish: once the survivors are in bins, rank those that share one, and write."""

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import key_of

from . import cluster, team
from .counting import clear_counts, sort_into_bins
from .rows import Answer, Row, load_bits, write, write_candidate
from .rulers import Ruler, bin_of, ruler
from .slices import ties_left
from .splitters import bin_between, sort_by_sample
from .team import FIRST, FULLEST, GUIDED, LAST
from .variants import RIVALS, Select
from .windows import Window

# All that a kernel needs to finish a row, as the capstone's does.
__all__ = ["clear_counts", "sort_into_bins", "take_ties", "write_ranked"]

MOST_RIVALS = 384  # ranking by counting takes time in the square of a bin's size


@cute.jit
def own_places(
    winners: Int32, marks: Ruler, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> tuple[Int32, Int32]:
    """The part of `binned` that this block writes: whole bins, up to that of the last winner."""
    first, last = Int32(0), Int32(0)
    if cutlass.const_expr(config.blocks > 1):
        first, last = shared.notes[FIRST], shared.notes[LAST]
        cluster.await_share(shared, config)
    elif winners > 0:
        last = shared.starts[bin_of(shared.binned[winners - 1], marks) + 1]
    return first, last


@cute.jit
def write_bins(
    answer: Answer,
    settled: Int32,
    first: Int32,
    last: Int32,
    row: Row,
    marks: Ruler | cute.Tensor,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> None:
    """A survivor's rank is its bin's start, plus the few in its bin that beat it.

    A bin that ends within the first `settled` places is written as it lies.
    """
    find_bin = bin_of if cutlass.const_expr(isinstance(marks, Ruler)) else bin_between
    for i in cutlass.range(first + team.thread(), last, config.threads, unroll=1):
        candidate, place = shared.binned[i], Int32(i)
        bin = find_bin(candidate, marks)
        start, end = shared.starts[bin], shared.starts[bin + 1]
        if end > settled:
            place = start  # Later bins all lose, so it does no harm to go past the end.
            for j in cutlass.range(start, end, RIVALS, unroll=1):
                rivals = [shared.binned[j + r] for r in range(RIVALS)]
                place += sum([Int32(rival > candidate) for rival in rivals])
        if place < answer.k:
            write_candidate(answer, place, candidate, row, config.order)


@cute.jit
def write_ranked(
    answer: Answer,
    ordered: Boolean,
    inside: Int32,
    row: Row,
    span: Window,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> None:
    """Write what `sort_into_bins` has left. Unordered, only the bin of the k-th needs ranks."""
    winners = cutlass.min(answer.k, inside)
    settled = (answer.k - int(config.sliced)) * Int32(~ordered)  # a slice must end on its worst
    if shared.notes[GUIDED] == 0:
        marks = ruler(span, config.bins)
        first, last = own_places(winners, marks, shared, config)
        write_bins(answer, settled, first, last, row, marks, shared, config)
    else:
        guided = ruler(span, config.coarse, shared.coarse)
        start, end = own_places(winners, guided, shared, config)
        if (shared.notes[FULLEST] > MOST_RIVALS) & (end - start > MOST_RIVALS):
            sort_by_sample(start, end, shared, config)
            moved = shared._replace(binned=shared.listed)
            write_bins(answer, settled, start, end, row, shared.splitters, moved, config)
        else:
            write_bins(answer, settled, start, end, row, guided, shared, config)


@cute.jit
def take_ties(
    answer: Answer,
    taken: Int32,
    key: Int32,
    row: Row,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> Boolean:
    """Fill the answer, from place `taken` on, with the row's first scores whose key is `key`.

    This is for ties that fill much of a row. It gives up, and returns False, if they prove rare.
    """
    start, earlier, better, common = Int32(0), Int32(0), taken, Boolean(True)
    if cutlass.const_expr(config.sliced):
        start, earlier = ties_left(key, row.ceiling, row)
    patience = start + earlier + better + 4 * config.threads  # better scores may come first
    while (taken < answer.k) & (start < row.length) & common:
        index, bits, tied = start + team.thread(), Int32(0), Int32(0)
        if index < row.length:
            bits = load_bits(row, index, config.order)
            tied = Int32(key_of(bits, config.order) == key)
        before, total = team.block_sum_before(tied, shared, config)
        if (tied == 1) & (taken + before < answer.k) & (team.member(config) == 0):
            write(answer, taken + before, bits, index, config.order)
        team.sync_block(config)
        taken += total
        start += config.threads
        common = start < patience + 16 * (taken - better)
    if cutlass.const_expr(config.blocks > 1):  # noqa: SIM102 (settled at compile time)
        if taken < answer.k:
            hardware.publish_stores()  # other blocks will write these places again
    return taken >= answer.k
