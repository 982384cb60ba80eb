"""The sixteen barriers of a block, and the barrier of a cluster."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...faults import Fault
from ..decoding import Decoder, Run, handles
from ..knowledge import Knowledge
from ..machine import Machine
from ..threads import WARP, Group, split_by

BARRIERS = 16


class BlockBarriers:
    """The state of the barriers whose threads do not all come at once."""

    def __init__(self, m: Machine) -> None:
        self.m, count = m, m.threads.count
        self.arrived = np.zeros(count, bool)  # It is at a barrier, and has been counted.
        self.free = np.zeros(count, bool)  # That barrier is complete.
        self.vote = np.zeros(count, bool)
        self.ayes, self.voters = np.zeros(count, np.uint32), np.zeros(count, np.uint32)
        # For a block and a barrier: who has come, whether they stay, and what they know.
        self.present: dict[int, list[tuple[np.ndarray, bool, Knowledge | None]]] = defaultdict(list)

    def arrive(self, barrier: int, who: np.ndarray, expected: int, stay: bool) -> None:
        clocks, threads = self.m.clocks, self.m.threads
        self.arrived[who] = stay
        while len(who):
            present = self.present[barrier]
            room = max(1, expected - sum(len(some) for some, _, _ in present))
            now, who = who[:room], who[room:]
            present.append((now, stay, clocks.release(now)))
            everyone = np.concatenate([some for some, _, _ in present])
            # A warp counts as 32 threads, even if the block's size leaves it fewer.
            short = threads.width - int(threads.exists[: threads.width].sum())
            last = (threads.thread[everyone] == threads.width - short - 1).any()
            if len(everyone) + short * last < expected:
                continue
            del self.present[barrier]
            staying = np.zeros(threads.count, bool)
            for some, stays, _ in present:
                staying[some] |= stays
            self.free |= staying
            self.ayes[staying], self.voters[staying] = self.vote[everyone].sum(), len(everyone)
            if staying.sum() + short == threads.width:
                clocks.sync_blocks(threads.group(staying))
            else:
                clocks.acquire(staying.nonzero()[0], Knowledge(known for _, _, known in present))


@handles("bar.sync bar.arrive bar.red", "cta popc and or u32 pred")
@handles("barrier.sync barrier.arrive barrier.red", "cta aligned popc and or u32 pred")
def block_barrier(d: Decoder) -> Run:
    reduces, stay = d.has("red"), not d.has("arrive")
    aligned = d.instruction.base == "bar" or d.has("aligned")  # A warp must come as one.
    operands = d.operands[1:-1] if reduces else d.operands
    number, *count = (d.reader(operand, "u32") for operand in operands)

    def run(m: Machine, group: Group) -> np.ndarray | None:
        threads, clocks = m.threads, m.clocks
        if not count and not reduces:  # Nearly always, each block is here whole or not at all.
            lanes = group.lanes.reshape(threads.blocks, -1)
            whole = (lanes == threads.lanes.reshape(lanes.shape)).all(axis=1)
            if (whole == lanes.any(axis=1)).all() and not m.unit(BlockBarriers).arrived.any():
                clocks.sync_blocks(group)
                clocks.barriers = clocks.barriers + group.mask
                return None

        state = m.unit(BlockBarriers)
        new = group.mask & ~state.arrived
        if aligned:
            new &= (group.lanes == threads.lanes).repeat(WARP)
        who = new.nonzero()[0]
        if reduces:
            state.vote[who] = d.readers(-1, "pred")[0](m.registers)[who]
        numbers = number(m.registers)[who].astype(np.int64)
        for barrier, part in split_by(threads.slot[who] * BARRIERS + numbers):
            expected = int(count[0](m.registers)[who[part[0]]]) if count else threads.width
            if numbers[part[0]] >= BARRIERS or expected % WARP or not expected:
                summary = f"there is no barrier {numbers[part[0]]} for {expected} threads"
                advice = f"A block has {BARRIERS} barriers, and each counts whole warps."
                raise m.fault(Fault.UNDEFINED, summary, who[part], "came", d.instruction, advice)
            state.arrive(barrier, who[part], expected, stay)
        if not stay:
            return group.mask & ~new
        leaving = threads.group(group.mask & state.free)
        state.arrived &= ~leaving.mask
        state.free &= ~leaving.mask
        clocks.barriers = clocks.barriers + leaving.mask
        if reduces and leaving.size:
            results = {"popc": state.ayes, "or": state.ayes > 0, "and": state.ayes == state.voters}
            d.writers(0, d.type)[0](m.registers, leaving, results[d.which(results)].copy())
        return group.mask & ~leaving.mask

    return run


class ClusterBarriers:
    def __init__(self, m: Machine) -> None:
        self.size = m.threads.ranks * m.threads.width
        self.cluster = m.threads.index // self.size
        # For a cluster and a phase, what those who arrived have published.
        self.published: dict[int, list[Knowledge | None]] = defaultdict(list)


@handles("barrier.cluster.arrive", "release relaxed aligned")
def cluster_arrive(d: Decoder) -> Run:
    def run(m: Machine, group: Group) -> None:
        clocks, state, who = m.clocks, m.unit(ClusterBarriers), group.who
        if (twice := group.mask & (clocks.cluster_arrivals > clocks.cluster_waits)).any():
            summary = "a thread arrives at the cluster barrier twice without waiting in between"
            raise m.fault(Fault.UNDEFINED, summary, twice.nonzero()[0], "arrived", d.instruction)
        for key, part in split_by(state.cluster[who] << 32 | clocks.cluster_arrivals[who]):
            state.published[key].append(clocks.release(who[part], d.has("relaxed")))
        clocks.cluster_arrivals = clocks.cluster_arrivals + group.mask

    return run


@handles("barrier.cluster.wait", "acquire aligned")
def cluster_wait(d: Decoder) -> Run:
    def run(m: Machine, group: Group) -> np.ndarray:
        clocks, state = m.clocks, m.unit(ClusterBarriers)
        arrivals = np.where(m.threads.alive, clocks.cluster_arrivals, 1 << 30)  # The dead count.
        complete = arrivals.reshape(-1, state.size).min(axis=1).repeat(state.size)
        leaving = group.mask & (complete > clocks.cluster_waits)
        who = leaving.nonzero()[0]
        for key, part in split_by(state.cluster[who] << 32 | clocks.cluster_waits[who]):
            if any(state.published[key]):
                clocks.acquire(who[part], Knowledge(state.published[key]))
        clocks.cluster_waits = clocks.cluster_waits + leaving
        clocks.barriers = clocks.barriers + leaving
        return group.mask & ~leaving

    return run
