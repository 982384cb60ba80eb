"""`cp.async`: a thread's copy of 4 to 16 bytes from global to shared memory.

The bytes move at once, but their stamp says `IN_FLIGHT` until the thread waits for them. From then
on they are like an ordinary store of that thread's, which others may read after a barrier.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..access import Access
from ..context import IN_FLIGHT
from ..decoding import Decoder, Run, handles
from ..machine import Machine
from ..shadow import WRITE
from ..threads import Group
from .groups import CommitGroups
from .loads import FETCH_HINTS
from .mbarriers import Mbarriers, mbarrier_site


class Copies(CommitGroups):
    """Those of `cp.async`."""


def _land(m: Machine, access: Access, due: np.ndarray) -> None:
    stamps = m.threads.agent[access.who[due]] | m.context.tick(access.site)
    if access.region.shadow:
        access.region.shadow.note(WRITE, access.offset[due], access.site.size, stamps)


@handles("cp.async.ca cp.async.cg", f"shared shared::cta global {FETCH_HINTS}")
def copy(d: Decoder) -> Run:
    size, target, source = d.number(2), d.address(0), d.address(1)
    writing, reading = d.site(0, "write", size, "shared"), d.site(1, "read", size, "global", size)
    reading_bytes = replace(reading, size=1, word=1, bulk=True)
    # An optional operand says how many of the bytes to read, or not to read any. The rest are 0.
    option = d.names(3)[0] if len(d.operands) - d.has("L2::cache_hint") > 3 else str(size)
    is_flag = d.kernel.widths.get(option.lstrip("!")) == 1
    amount = d.reader(option, "pred" if is_flag else "u32")

    def run(m: Machine, group: Group) -> None:
        who, far = group.who, source(m.registers, group)
        wanted = group.pick(amount(m.registers))
        wanted = size * ~wanted if is_flag else wanted
        rows = np.zeros((len(who), size), np.uint8)
        if len(whole := (wanted >= size).nonzero()[0]):
            rows[whole], doubts = m.memory.read(reading, who[whole], far[whole])
            m.doubts.insist(doubts)
        if len(some := ((wanted > 0) & (wanted < size)).nonzero()[0]):
            row, byte = (np.arange(size) < wanted[some, None]).nonzero()
            found, doubts = m.memory.read(reading_bytes, who[some[row]], far[some[row]] + byte)
            rows[some[row], byte] = found[:, 0]
            m.doubts.insist(doubts)
        for access in m.memory.write(writing, who, target(m.registers, group), rows, IN_FLIGHT):
            m.unit(Copies).start(access.who, partial(_land, m, access))

    return run


@handles("cp.async.commit_group")
def commit(d: Decoder) -> Run:
    return lambda m, group: m.unit(Copies).commit(group)


@handles("cp.async.wait_group cp.async.wait_all")
def wait(d: Decoder) -> Run:
    spare = d.number(0) if d.operands else -1
    return lambda m, group: m.unit(Copies).wait(group, spare)


@handles("cp.async.mbarrier.arrive", "noinc shared shared::cta b64")
def arrive_when_copied(d: Decoder) -> Run:
    """Without `.noinc`, the mbarrier first expects one more arrival, so its count is unchanged."""
    site, address = mbarrier_site(d, d.space), d.address(0)

    def run(m: Machine, group: Group) -> None:
        m.unit(Copies).wait(group, -1)
        for barrier, part in m.unit(Mbarriers).find(site, group.who, address(m.registers, group)):
            who = group.who[part]
            barrier.update(who, d.instruction, len(who) * d.has("noinc"), 0, m.clocks.release(who))

    return run
