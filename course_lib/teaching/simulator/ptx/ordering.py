"""Which accesses are certain to come before a thread's next one: the *happens-before* order.

That is a property of the program, not of the order in which its threads happened to run, so one
run finds a race that a GPU might hide for months.

Each thread knows everything that its block did before its last barrier, and that its warp did
before its last warp barrier. Two times a thread say so, and settle nearly every question. Anything
else that it has learned, through mbarriers, fences or atomics, is in a vector clock.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .context import AGENT, AGENT_BITS, Context
from .knowledge import Knowledge, Times
from .threads import THREAD_BITS, WARP, Group, Threads, split_by


class Moment(NamedTuple):
    """What the threads knew at some time. The arrays are never changed, only replaced."""

    time: int
    block: np.ndarray
    warp: np.ndarray
    view: np.ndarray


class Clocks:
    def __init__(self, context: Context, threads: Threads) -> None:
        self.context, self.threads = context, threads
        nothing = np.zeros(threads.count, np.int64)
        self.block = self.warp = nothing  # When each thread last passed a barrier of that kind.
        self.met = nothing  # When its warp last ran a shuffle or the like, so had done its loads.
        self.views = [Knowledge()]
        self.view = nothing  # Which of `views` it has.
        self.seen = nothing  # Which it will gain at its next fence.
        self.fences: list[Moment | None] = [None]
        self.fence = nothing  # Which of `fences` was its last.
        self.wide_fence = nothing  # And its last with a scope wider than the block.
        self.barriers = np.zeros(threads.count, np.int32)  # How many it has passed.
        self.cluster_arrivals = self.cluster_waits = nothing

    def unordered(self, stamps: np.ndarray, who: np.ndarray, reads: bool = False) -> np.ndarray:
        """The places in `stamps` of the accesses that need not precede what `who` do now."""
        time, apart = stamps >> AGENT_BITS, (stamps & AGENT) ^ self.threads.agent[who]
        known = self.block[who] * (apart < 1 << THREAD_BITS)
        left = ((time > known) & (apart != 0)).nonzero()[0]
        if len(left):
            known = (self.met if reads else self.warp)[who[left]] * (apart[left] < WARP)
            left = left[time[left] > known]
        if not len(left) or len(self.views) == 1:
            return left
        key, index = np.divmod(stamps[left] & AGENT, 1 << THREAD_BITS)
        known = np.zeros(len(left), np.int64)
        for pair, part in split_by(self.view[who[left]] << 32 | key):
            times = self.views[pair >> 32].times().get(pair % 2**32)
            if times is not None:
                known[part] = times[index[part]]
        return left[time[left] > known]

    # Barriers

    def sync_blocks(self, group: Group) -> None:
        """The group is all the threads of some blocks, and they meet."""
        self.block = np.where(group.mask, self.context.now, self.block)
        self._pool(group, self.threads.width)

    def sync_warps(self, group: Group) -> None:
        """The group is all the threads of some warps, and they meet."""
        self.warp = np.where(group.mask, self.context.now, self.warp)
        self.meet(group)
        self._pool(group, WARP)

    def meet(self, group: Group) -> None:
        self.met = np.where(group.mask, self.context.now, self.met)

    def _pool(self, group: Group, size: int) -> None:
        if len(self.views) == 1:
            return
        view = self.view.reshape(-1, size)
        differ = ((view != view[:, :1]) & group.mask.reshape(-1, size)).any(axis=1)
        if differ.any():
            view, pooled = view.copy(), {}
            for row in differ.nonzero()[0]:
                members = frozenset(view[row].tolist())
                if members not in pooled:
                    pooled[members] = self._new_view(self.views[i] for i in members)
                view[row] = pooled[members]
            self.view = view.ravel()

    # Release and acquire

    def release(
        self, who: np.ndarray, relaxed: bool = False, wide: bool = False
    ) -> Knowledge | None:
        """All that some threads have done or know of; if `relaxed`, up to a (`wide`) fence."""
        if not relaxed:
            return self._knowledge(self._moment(), who)
        if len(self.fences) == 1:
            return None
        last = self.wide_fence if wide else self.fence
        fences = [(self.fences[i], part) for i, part in split_by(last[who])]
        parts = [self._knowledge(moment, who[part]) for moment, part in fences if moment]
        return Knowledge(parts) if parts else None

    def acquire(self, who: np.ndarray, news: Knowledge | None, relaxed: bool = False) -> None:
        """Some threads learn something; if `relaxed`, only at their next fence."""
        if news is None:
            return
        view = (self.seen if relaxed else self.view).copy()
        for old, part in split_by(view[who]):
            view[who[part]] = self._new_view([self.views[old], news])
        if relaxed:
            self.seen = view
        else:
            self.view = view

    def pass_fence(self, group: Group, acquires: bool, releases: bool, wide: bool) -> None:
        if acquires and self.seen.any():
            for seen, part in split_by(group.pick(self.seen)):
                self.acquire(group.who[part], self.views[seen] if seen else None)
            self.seen = np.where(group.mask, 0, self.seen)
        if releases:
            self.fence = np.where(group.mask, len(self.fences), self.fence)
            self.wide_fence = np.where(group.mask & wide, self.fence, self.wide_fence)
            self.fences.append(self._moment())

    def fenced_narrowly(self, who: np.ndarray) -> bool:
        return bool((self.fence[who] != self.wide_fence[who]).any())

    def _new_view(self, parts: Iterable[Knowledge]) -> int:
        self.views.append(Knowledge(parts))
        return len(self.views) - 1

    def _moment(self) -> Moment:
        return Moment(self.context.now, self.block, self.warp, self.view)

    def _knowledge(self, moment: Moment, who: np.ndarray) -> Knowledge:
        threads, block_times, warp_times = self.threads, moment.block[who], moment.warp[who]
        block_of, thread, now = threads.block[who], threads.thread[who], moment.time
        size = threads.width // WARP

        def own() -> Times:
            blocks = {}
            for block, part in split_by(block_of):
                warps = np.full(size, block_times[part[0]])
                warps[thread[part] // WARP] = np.maximum(warp_times[part], warps[0])
                times = blocks[block] = warps.repeat(WARP)
                times[thread[part]] = now
            return blocks

        return Knowledge([self.views[i] for i in set(moment.view[who].tolist())], own)
