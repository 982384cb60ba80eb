"""mbarriers: counters in shared memory, whose phase ends when all arrivals and bytes have come.

Asynchronous data is moved as soon as it is sent, but bears the stamp of its mbarrier's channel.
So it counts as unfinished for every thread that has not seen the phase end.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...faults import Fault, KernelFault
from ...values import atomic, width
from ..access import Access
from ..context import AGENT_BITS, Site
from ..decoding import Decoder, Run, as_rows, handles
from ..kernel import Address, Instruction
from ..knowledge import Knowledge
from ..machine import Machine
from ..threads import Group, split_by
from .atomics import REDUCTIONS, take_turns

_MODIFIERS = "shared shared::cta b64"
_ORDERED = f"{_MODIFIERS} relaxed cta cluster"
_SIGNALS = f"{_ORDERED} shared::cluster"
COMPLETE_TX = "mbarrier::complete_tx::bytes"


class Mbarrier:
    def __init__(self, m: Machine, thread: int, count: int) -> None:
        self.m, self.channel = m, m.context.new_channel()
        self.made = m.context.now << AGENT_BITS | int(m.threads.agent[thread])
        self.made_in_phase = int(m.clocks.cluster_arrivals[thread])  # Of the cluster's barrier.
        self.count = self.pending = count
        self.bytes = self.phase = 0
        self.published: list[Knowledge | None] = []
        self.known: Knowledge | None = None  # What the phases that have ended pass on.

    def update(
        self, who: np.ndarray, at: Instruction, arrivals: int, size: int, news: Knowledge | None
    ) -> None:
        """Count arrivals, and bytes that are expected, or with a negative `size` have come."""
        context = self.m.context
        context.signals += 1
        self.published.append(news)
        self.pending -= arrivals
        self.bytes += size
        if self.pending <= 0 and (self.bytes < 0 or (self.bytes and self.pending)):
            extra = f"{-self.bytes:,} bytes" if self.bytes < 0 else f"{-self.pending} arrivals"
            summary = f"an mbarrier gets {extra} more than it expects"
            raise self.m.fault(Fault.UNDEFINED, summary, who, "used it", at)
        while self.pending <= 0 and not self.bytes:
            copies = Knowledge.of_channel(self.channel, context.now)
            self.known, self.published = Knowledge.after(self.known, [copies, *self.published]), []
            self.pending += self.count
            self.phase += 1

    def shortfall(self) -> str:
        if self.pending:
            return f"{self.pending} of its {self.count} arrivals"
        return f"{self.bytes:,} bytes"


class Mbarriers:
    def __init__(self, m: Machine) -> None:
        self.m = m
        self.at: dict[int, Mbarrier] = {}  # By offset in the batch's shared memory.
        self.refused: dict[int, Mbarrier] = {}  # For a block, the last that it waited on in vain.

    def offsets(self, site: Site, who: np.ndarray, address: np.ndarray) -> np.ndarray:
        offsets = np.empty(len(who), np.int64)
        for access in self.m.memory.locate(site, who, address):
            offsets[access.part] = access.offset
        return offsets

    def find(
        self, site: Site, who: np.ndarray, address: np.ndarray
    ) -> Iterator[tuple[Mbarrier, np.ndarray]]:
        """Each mbarrier among the addresses, with its places there. It must be known to exist."""
        m = self.m
        for offset, part in split_by(self.offsets(site, who, address)):
            barrier, some = self.at.get(offset), who[part]
            if barrier is None:
                raise self._too_soon(site, some, None)
            some = some[m.clocks.cluster_waits[some] <= barrier.made_in_phase]
            if len(some):
                early = m.clocks.unordered(np.full(len(some), barrier.made), some)
                if len(early):
                    m.context.report(self._too_soon(site, some[early], barrier))
            yield barrier, part

    def _too_soon(self, site: Site, who: np.ndarray, barrier: Mbarrier | None) -> KernelFault:
        context = self.m.context
        parties = [context.party_of(barrier.made)] if barrier else []
        parties.append(context.party(self.m.threads.agent[who], "used it", site.instruction))
        advice = "A barrier must follow `mbarrier.init`: the cluster's, if other blocks use it."
        return KernelFault(Fault.RACE, "an mbarrier may not be initialised yet", parties, advice)


def _position(d: Decoder) -> int:
    return int(not isinstance(d.operands[0], Address))


def mbarrier_site(d: Decoder, space: str | None) -> Site:
    return Site(d.instruction, "write", space, 8)


@handles("mbarrier.init", _MODIFIERS)
def initialise(d: Decoder) -> Run:
    site, address, (count,) = mbarrier_site(d, d.space), d.address(0), d.readers(1, "u32")

    def run(m: Machine, group: Group) -> None:
        state, who, where = m.unit(Mbarriers), group.who, address(m.registers, group)
        counts = group.pick(count(m.registers))
        if not ((counts > 0) & (counts < 1 << 20)).all():
            summary = "an mbarrier must expect between 1 and 2^20 - 1 arrivals"
            raise m.fault(Fault.UNDEFINED, summary, who, "initialised it", d.instruction)
        m.memory.write(site, who, where, as_rows([counts.astype(np.uint64)]))
        for offset, part in split_by(state.offsets(site, who, where)):
            state.at[offset] = Mbarrier(m, who[part[-1]], int(counts[part[-1]]))

    return run


@handles("mbarrier.inval", _MODIFIERS)
def invalidate(d: Decoder) -> Run:
    site, address = mbarrier_site(d, d.space), d.address(0)

    def run(m: Machine, group: Group) -> None:
        state = m.unit(Mbarriers)
        for offset, part in split_by(state.offsets(site, group.who, address(m.registers, group))):
            if offset in state.at and state.at.pop(offset).bytes:
                summary = "an mbarrier is invalidated while bytes are on their way to it"
                raise m.fault(Fault.RACE, summary, group.who[part], "did that", d.instruction)

    return run


@handles("mbarrier.arrive mbarrier.arrive_drop", f"{_SIGNALS} release noComplete")
@handles("mbarrier.arrive.expect_tx mbarrier.arrive_drop.expect_tx", f"{_SIGNALS} release")
@handles("mbarrier.expect_tx mbarrier.complete_tx", _SIGNALS)
def arrive(d: Decoder) -> Run:
    at = _position(d)
    site, address = mbarrier_site(d, d.space), d.address(at)
    amount = d.reader(d.operands[at + 1] if d.operands[at + 1 :] else "1", "u32")
    arrives, sign = d.which("arrive arrive_drop"), d.has("expect_tx") - d.has("complete_tx")
    writes = d.writers(0, "b64") if at else []

    def run(m: Machine, group: Group) -> None:
        amounts, phases = group.pick(amount(m.registers)), np.zeros(group.size, np.uint64)
        for barrier, part in m.unit(Mbarriers).find(site, group.who, address(m.registers, group)):
            who, total = group.who[part], int(amounts[part].sum())
            arrivals = 0 if not arrives else len(who) if sign else total
            phases[part] = barrier.phase
            if arrives == "arrive_drop":
                barrier.count = max(1, barrier.count - arrivals)
            news = m.clocks.release(who, d.has("relaxed")) if arrives else None
            barrier.update(who, d.instruction, arrivals, sign * total, news)
        for write in writes:
            write(m.registers, group, group.spread(phases))

    return run


@handles("mbarrier.try_wait mbarrier.test_wait", f"{_ORDERED} acquire parity")
def test_wait(d: Decoder) -> Run:
    """Whether a phase has ended. A kernel asks in a loop, and the scheduler lets others run."""
    site, address, (write,) = mbarrier_site(d, d.space), d.address(1), d.writers(0, "pred")
    (phase,) = d.readers(2, "u32" if d.has("parity") else "b64")

    def run(m: Machine, group: Group) -> None:
        state, asked = m.unit(Mbarriers), phase(m.registers)
        ended = np.zeros(m.threads.count, bool)
        for barrier, part in state.find(site, group.who, address(m.registers, group)):
            who = group.who[part]
            ended[who] = done = asked[who] & 1 != barrier.phase & 1
            m.clocks.acquire(who[done], barrier.known if done.any() else None)
            if not done.all():
                state.refused[int(m.threads.block[who[0]])] = barrier
        write(m.registers, group, ended)

    return run


@handles(
    "st.async", f"weak shared::cluster cluster {COMPLETE_TX} v2 v4 b32 b64 u32 u64 s32 s64 f32 f64"
)
@handles("red.async", f"relaxed cluster shared::cluster {COMPLETE_TX} {REDUCTIONS} b32 u32 s32 u64")
def store_async(d: Decoder) -> Run:
    """A store or an atomic in another block's shared memory. An mbarrier there counts its bytes."""
    kind, name = d.which("b32 b64 u32 u64 s32 s64 f32 f64"), d.which(REDUCTIONS)
    address, reads, counter = d.address(0), d.readers(1, kind), d.address(2)
    size = width(kind) // 8 * len(reads)
    site = d.site(0, "atomic" if name else "write", size, d.space, strong=bool(name))
    counter_site = mbarrier_site(d, d.space)

    def run(m: Machine, group: Group) -> None:
        who, channels = group.who, np.empty(group.size, np.int64)
        barriers = list(m.unit(Mbarriers).find(counter_site, who, counter(m.registers, group)))
        for barrier, part in barriers:
            channels[part] = barrier.channel
        where = address(m.registers, group)

        def change(access: Access, old: np.ndarray) -> np.ndarray:
            operand, combine = reads[0](m.registers)[access.who], atomic(name, kind, "shared")
            before = old.view(operand.dtype)[:, 0]
            return as_rows([take_turns(combine, access.offset, before, [operand], False)[1]])

        if name:
            for barrier, part in barriers:
                m.memory.update(site, who[part], where[part], change, barrier.channel)
        else:
            rows = as_rows([group.pick(read(m.registers)) for read in reads])
            m.memory.write(site, who, where, rows, channels)
        for barrier, part in barriers:
            news = m.clocks.release(who[part])
            barrier.update(who[part], d.instruction, 0, -site.size * len(part), news)

    return run
