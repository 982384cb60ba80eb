"""The race detector.

Two accesses to one byte race if they come from different agents, at least one writes, at least one
is plain rather than atomic or volatile, and nothing puts one before the other.
"""

from __future__ import annotations

import numpy as np

from ..faults import Fault, KernelFault
from .access import Access
from .context import AGENT, AGENT_BITS, CHANNEL, IN_FLIGHT
from .ordering import Clocks
from .shadow import READ, STRONG_READ, WRITE, Shadow, sort_of
from .threads import THREAD_BITS, WARP

ASYNCHRONOUS = CHANNEL | IN_FLIGHT


def find_rivals(
    access: Access, shadow: Shadow, clocks: Clocks, rows: np.ndarray | None = None
) -> np.ndarray | None:
    """For each cell of each access, the stamp of an earlier one that races with it, or 0.

    None if there is no race at all. `rows` is what a store is about to write.
    """
    site, each = access.site, shadow.fit(access.site.size)
    rivals = who = None
    for sort, stamps in shadow.conflicts(sort_of(site), access.offset, site.size):
        who = access.who.repeat(each) if who is None else who
        racing = clocks.unordered(stamps, who, reads=sort >= READ)
        if len(racing) and sort == WRITE and rows is not None and _may_repeat(access):
            same = access.region.take(access.offset, site.size) == rows
            racing = racing[~same.reshape(-1, shadow.cell)[racing].all(axis=1)]
        if len(racing) and access.context.launch.replicated:
            racing = racing[~_harmless(access, shadow, sort, stamps[racing], racing)]
        if len(racing):
            rivals = np.zeros(len(stamps), np.int64) if rivals is None else rivals
            rivals[racing] = stamps[racing]
    return None if rivals is None else rivals.reshape(-1, each)


def _may_repeat(access: Access) -> bool:
    """Whether storing what is there already is pardoned: in Triton's code, and in TMA stores."""
    return access.extent.space == "global" and (
        access.site.bulk or access.context.launch.replicated
    )


def _harmless(
    access: Access, shadow: Shadow, sort: int, stamps: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Which races come of how Triton's compiler deals out work, and are not the kernel's."""
    site = access.site
    if access.extent.space == "shared":  # Only the compiler uses it, unless copies are involved.
        return stamps & ASYNCHRONOUS == 0
    if STRONG_READ in (sort, sort_of(site)):  # A flag is polled. Triton has no volatile store.
        return np.ones(len(cells), bool)
    if sort == READ:
        # A tile that is smaller than the block is loaded by several threads, and stored by one.
        writer = access.threads.agent[access.who[cells // shadow.fit(site.size)]]
        one, other = (found[cells] for found in shadow.readers(access.offset, site.size))
        sites = access.context.sites
        times = zip((one >> AGENT_BITS).tolist(), (other >> AGENT_BITS).tolist(), strict=True)
        one_load = np.array([sites.get(a) is sites.get(b) for a, b in times])
        return one_load & ((stamps & AGENT ^ writer) >> THREAD_BITS == 0)
    return np.zeros(len(cells), bool)


def find_collision(
    access: Access, shadow: Shadow, stamps: np.ndarray, rows: np.ndarray
) -> KernelFault | None:
    """A race between the threads of one store, which has just been made and noted."""
    winners = shadow.last_writes(access.offset, access.site.size)
    lost = (winners != stamps).nonzero()[0]
    if not len(lost):
        return None
    differs = (access.region.take(access.offset[lost], access.site.size) != rows[lost]).any(axis=1)
    if not access.context.launch.replicated:
        differs |= winners[lost] ^ stamps[lost] >= WARP  # A warp makes one store of equal ones.
    elif access.extent.space == "shared":
        return None
    if not differs.any():
        return None
    i = int(lost[differs][0])
    return race(access, i, 0, int(winners[i]), rival_first=False)


def find_unfenced(access: Access, shadow: Shadow, fenced: np.ndarray) -> KernelFault | None:
    """A read by TMA or `wgmma` of a thread's store, with no proxy fence in its block since."""
    if access.extent.space != "shared" or access.context.launch.replicated:
        return None
    stamps = shadow.last_writes(access.offset, access.site.size)
    recent = stamps >> AGENT_BITS > fenced[access.threads.slot[access.who]]
    if not len(unfenced := (recent & (stamps & ASYNCHRONOUS == 0)).nonzero()[0]):
        return None
    i = int(unfenced[0])
    parties = [access.context.party_of(int(stamps[i])), access.party(i)]
    advice = (
        "TMA and `wgmma` reach shared memory by another path than threads do. Each thread that "
        "stored needs a `fence_proxy` after its stores, and before the barrier."
    )
    return access.fault(
        Fault.RACE, "{} is read with no proxy fence since its store", parties, advice, i
    )


def race(access: Access, i: int, byte: int, rival: int, rival_first: bool = True) -> KernelFault:
    """The fault of the `i`th access, which races with the access that left the stamp `rival`."""
    parties = [access.context.party_of(rival), access.party(i)][:: 1 if rival_first else -1]
    if rival & ASYNCHRONOUS:
        instruction = access.context.sites[rival >> AGENT_BITS].instruction
        if rival & IN_FLIGHT:
            cure = "The thread that starts a `cp.async` must commit it and wait for its group"
        elif any(modifier.startswith("mbarrier") for modifier in instruction.modifiers):
            cure = "Wait on the mbarrier that counts its bytes, for the right phase"
        else:
            cure = "Commit it and wait for its group"
        advice = f"It may not have finished. {cure}."
        summary = "{} is used while asynchronous work on it is under way"
        return access.fault(Fault.NOT_WAITED_FOR, summary, parties, advice, i, byte)
    if parties[0].block == parties[1].block:
        advice = "No barrier separates the two, so either may come first."
    else:
        advice = "Nothing orders the two blocks, so either may come first."
    return access.fault(Fault.RACE, "two threads use {}", parties, advice, i, byte)
