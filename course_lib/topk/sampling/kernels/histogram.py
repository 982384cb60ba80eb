"""A team's histogram of mass, and the bins in which its prefixes reach a few targets.

Each block fills its own, and they are never added up in full. The team adds up 32 groups of bins,
sees in which group a target falls, and adds up the 32 bins of that.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64, Uint32

from ...cute_backend.variants import WARP, Select
from ...cute_helpers import (
    atomic_add,
    ballot,
    cluster_arrive,
    cluster_wait,
    count_bits,
    shuffle,
    warp_sum,
)
from ...cute_helpers.threads import exclusive_scan, lane, thread, warp
from ...cute_helpers.words import pinned
from ..settings import BINS
from .messages import joined, receive, send_to_add
from .storage import FINE, GROUPS, SEEKERS, SPARE, Shared
from .weights import across_warp


@cute.jit
def clear(smem: Shared, team: Select) -> None:
    words = cute.coalesce(smem.bins)
    cute.local_tile(words, (2 * BINS // team.threads,), (thread(),)).fill(0)
    if thread() < 2 * WARP:
        words[2 * BINS + thread()] = 0
    if thread() <= SPARE:
        smem.groups[thread()] = 0
    if thread() < cute.size(smem.fine):
        smem.fine[thread()] = 0


@cute.jit
def start_over(smem: Shared, team: Select) -> None:
    """Make a histogram that has been used ready for another pass."""
    cute.arch.sync_threads()
    clear(smem, team)
    if cutlass.const_expr(team.blocks == 1):
        cute.arch.sync_threads()
    else:
        cluster_arrive()
        cluster_wait()


@cute.jit
def add(entries: list[tuple[Boolean, Int32, Uint32]], smem: Shared) -> None:
    """Each entry is (wanted, bin, weight). Whoever overflows a bin's low word carries.

    A weight that is not wanted goes to its lane's spare bin, which is quicker than a branch.
    """
    bins = [bin if wanted else BINS + lane() for wanted, bin, _ in entries]
    befores, any_large = [], Int32(0)
    for i in cutlass.range_constexpr(len(entries)):
        befores.append(atomic_add(smem.bins[None, 0], bins[i], Int32(entries[i][2])))
        any_large |= befores[i]
    if any_large < 0:  # no weight is over 2^31, so only a word with its top bit set can overflow
        for i in cutlass.range_constexpr(len(entries)):
            if Uint32(befores[i]) > ~entries[i][2]:
                atomic_add(smem.bins[None, 1], bins[i], 1)


def own_bin(group: Int32, smem: Shared) -> Int64:
    """This block's mass in this lane's bin of a group."""
    return joined(*[smem.bins[group * WARP + lane(), word] for word in (0, 1)])


@cute.jit
def share_groups(smem: Shared, team: Select) -> None:
    """Each warp adds up a few groups, and the last also the spare bins. A lane tells each block."""
    cute.arch.sync_threads()
    groups = [first + warp() for first in range(0, SPARE, team.warps)]
    sums = [across_warp(warp_sum, own_bin(group, smem)) for group in (*groups, Int32(SPARE))]
    for i in cutlass.range_constexpr(len(groups)):
        if lane() < team.blocks:
            _tell_group(groups[i], sums[i], smem, team)
    if (lane() < team.blocks) & (warp() == team.warps - 1):
        _tell_group(Int32(SPARE), sums[-1], smem, team)


def _tell_group(group: Int32, mass: Int64, smem: Shared, team: Select) -> None:
    if team.blocks == 1:
        smem.groups[group] = mass
    else:
        send_to_add(mass, smem.groups.iterator + group, lane(), GROUPS, smem)


class Stretch(NamedTuple):
    """A bin, or a group of them, and the mass of the prefixes that end before it and with it."""

    number: Int32
    before: Int64
    through: Int64


def stretches(mass: Int64, start: Int64) -> Stretch:
    """One for each lane."""
    before = start + across_warp(exclusive_scan, mass)
    return Stretch(lane(), before, before + mass)


def reaching(target: Int64, own: Stretch) -> Stretch:
    """The first of the lanes' stretches that reaches the target."""
    number = count_bits(ballot(own.through < target))
    return Stretch(number, shuffle(own.before, number), shuffle(own.through, number))


@cute.jit
def find_bins(
    choose: cutlass.Constexpr, smem: Shared, team: Select
) -> tuple[list[Stretch], list[Int64]]:
    """Close the histogram. Each of the first warps chooses a target, and finds its bin.

    `choose(groups, binned, spare)` is given the mass in the bins and in the spare ones. It returns
    a target from 1 to `binned`, and a note. Every thread gets all the bins, and all the notes.
    """
    share_groups(smem, team)
    phase = smem.phase[0]
    if (warp() < SEEKERS) | (team.blocks == 1):
        receive(smem.mbarriers + GROUPS, 8 * (SPARE + 1) * team.blocks, team, phase)
    if warp() < SEEKERS:
        groups = stretches(smem.groups[lane()], Int64(0))
        target, note = choose(groups, shuffle(groups.through, Int32(WARP - 1)), smem.groups[SPARE])
        group = reaching(target, groups)
        mass = own_bin(group.number, smem)
        if cutlass.const_expr(team.blocks > 1):
            place = smem.fine.iterator + pinned(thread())  # or all the addresses would be kept
            for block in cutlass.range_constexpr(team.blocks):
                send_to_add(mass, place, block, FINE, smem)
            receive(smem.mbarriers + FINE, 8 * cute.size(smem.fine) * team.blocks, team, phase)
            mass = smem.fine[lane(), warp()]
        bin = reaching(target, stretches(mass, group.before))
        if lane() == 0:
            told = (Int64(group.number * WARP + bin.number), bin.before, bin.through, note)
            for i in cutlass.range_constexpr(4):
                smem.found[i, warp()] = told[i]
    cute.arch.sync_threads()
    if thread() == 0:
        smem.phase[0] = phase ^ 1
    found = [smem.found[None, seeker] for seeker in range(SEEKERS)]
    return [Stretch(Int32(one[0]), one[1], one[2]) for one in found], [one[3] for one in found]
