"""Runs a launch: one cluster at a time, one greenlet for each of its threads."""

import gc
import math
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

from greenlet import getcurrent

from .faults import Fault, KernelFault, Line, Party
from .mail import MAIL
from .memory import report, report_suspects
from .races import READ, History, happened_before
from .threads import Block, Cluster, Launch, Thread, Triple, now, place_of
from .trace import Launched

SPINNING = "a loop that only another thread could end"


def _coordinates(extents: Triple) -> list[Triple]:
    return [(x, y, z) for z, y, x in product(*map(range, reversed(extents)))]


def run_launch(name: str, launch: Launch, body: Callable[[], None]) -> None:
    """Run `body` in every thread of the grid."""
    summary = Launched(name, launch.grid, launch.block, launch.cluster, dependent=launch.overlaps)
    now.session.run.launches.append(summary)
    corners = [
        corner
        for corner in _coordinates(launch.grid)
        if not any(c % extent for c, extent in zip(corner, launch.cluster, strict=True))
    ]
    now.session.shuffle(corners)
    for corner in corners:
        cluster = _make_cluster(launch, corner, body)
        collecting = gc.isenabled()
        gc.disable()  # A fifth of the time would go on searching live threads for garbage.
        try:
            _run_cluster(cluster)
        finally:
            if collecting:
                gc.enable()
            for block in cluster.blocks:
                summary.barriers = max(summary.barriers, block.barriers)
                shared = (buffer.address + buffer.size for buffer in block.shared.values())
                summary.shared_bytes = max([summary.shared_bytes, *shared])
                _dismiss(block)
            now.thread = None


def _make_cluster(launch: Launch, corner: Triple, body: Callable[[], None]) -> Cluster:
    def start() -> None:
        thread: Any = getcurrent()
        now.thread = thread
        try:
            body()
        except Exception as error:
            if not isinstance(error, KernelFault):
                error.add_note(f"in thread {thread.index} of block {thread.block.index}")
            raise
        thread.finished = True

    cluster = Cluster(launch, getcurrent())
    for rank, inner in enumerate(_coordinates(launch.cluster)):
        x, y, z = (a + b for a, b in zip(corner, inner, strict=True))
        index = x + launch.grid[0] * (y + launch.grid[1] * z)
        block = Block(cluster, index, (x, y, z), rank, bytearray(launch.shared_bytes), History())
        block.threads = [Thread(block, index, start) for index in range(math.prod(launch.block))]
        cluster.blocks.append(block)
    return cluster


def _run_cluster(cluster: Cluster) -> None:
    threads = [thread for block in cluster.blocks for thread in block.threads]
    now.session.shuffle(threads)
    cluster.ready.extend(threads)
    changes = None
    while changes != now.session.changes:
        _drain(cluster)
        spinning = [thread for thread in threads if thread.waiting_at == SPINNING]
        if not spinning:
            break
        # They may go on if memory has changed since they looked. If not, they never will.
        cluster.ready.extend(t for t in spinning if t.received != now.session.changes)
        changes = None if cluster.ready else now.session.changes
    report_suspects()
    if not all(thread.finished for thread in threads):
        raise _stall(threads)
    for block in cluster.blocks:
        _check_visitors_left(block)


def _drain(cluster: Cluster) -> None:
    while cluster.ready:
        try:
            cluster.ready.popleft().switch()
        except KernelFault as fault:
            # After a read of unwritten memory, this fault is probably only its consequence.
            # Leave the thread dead, and let the others show whether that read was a race.
            if (
                fault.kind is Fault.RACE
                or not now.session.suspects
                or fault in now.session.suspects
            ):
                raise


def _stall(threads: list[Thread]) -> KernelFault:
    """Explain why no thread can run."""
    groups: dict[Any, list[int]] = defaultdict(list)
    for thread in threads:
        action = "had already finished" if thread.finished else f"waited at {thread.waiting_at}"
        groups[thread.block.index, action, place_of(thread.gr_frame)].append(thread.index)
    parties = [
        Party(block, tuple(members), action, Line.at(place) if place else None)
        for (block, action, place), members in groups.items()
    ]
    parties.sort(key=lambda party: (party.line is None, party.block, min(party.threads)))
    reasons = {thread.waiting_at for thread in threads if not thread.finished}
    if SPINNING in reasons:
        advice = (
            "Nothing changes what the loop tests. If it waits for another block: "
            "a GPU does not promise to run that block meanwhile."
        )
        return KernelFault(Fault.DEADLOCK, "a loop can never end", parties[:8], advice)
    if MAIL in reasons:
        advice = "The bytes that are sent to a mailbox must add up to those that it expects."
        return KernelFault(Fault.DEADLOCK, "some mail never comes", parties[:8], advice)
    if len(reasons) > 1:
        advice = "Each group waits for threads that are waiting somewhere else."
        return KernelFault(Fault.DEADLOCK, "no thread can go on", parties[:8], advice)
    advice = "All must reach the same one: move it out of any branch or loop that only some take."
    summary = f"only some threads reach {reasons.pop()}"
    return KernelFault(Fault.DIVERGENT, summary, parties[:8], advice)


def _check_visitors_left(block: Block) -> None:
    """A block's shared memory goes when the block does.

    Any cluster barrier shows that a read is over. A write needs one that publishes it.
    """
    waits = max(thread.cluster_waits for thread in block.threads)
    for (visitor, kind), (clock, arrivals, place) in block.visits.items():
        if kind is READ and arrivals < waits:
            continue
        if not any(happened_before(visitor, clock, thread) for thread in block.threads):
            summary = f"block {block.index} may end while its shared memory is in use"
            advice = "End the kernel with a cluster barrier."
            report(KernelFault(Fault.RACE, summary, [visitor.party("used it", place)], advice))
            return


def _dismiss(block: Block) -> None:
    """Unwind the threads that a fault left waiting, and free what only they needed."""
    for thread in block.threads:
        if thread:
            thread.throw()
        thread.seen.clear()
    block.shared.clear()
    block.mailboxes.clear()
    block.threads, block.memory, block.history = [], bytearray(), History()
