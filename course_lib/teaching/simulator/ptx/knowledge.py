"""Vector clocks: for each agent, the time up to which its accesses are known to have happened.

Most of those that a kernel hands around are never consulted. So joining clocks only notes the
parts, and the times are worked out when somebody asks.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from .threads import THREAD_BITS

Times = dict[int, np.ndarray]  # For a block or a channel, a time for each of its agents.
_serials = count()


class Knowledge:
    """The latest of its `parts`, and of the times that `own` gives."""

    def __init__(
        self, parts: Iterable[Knowledge | None] = (), own: Callable[[], Times] = dict
    ) -> None:
        self._parts = [part for part in parts if part]
        self._own, self._serial = own, next(_serials)
        self._series: int | None = None
        self._times: Times | None = None
        self._includes: dict[int, int] = {}  # The last serial of each series in `_times`.

    @staticmethod
    def of_channel(channel: int, time: int) -> Knowledge:
        return Knowledge(own=lambda: {channel >> THREAD_BITS: np.array([time])})

    @staticmethod
    def after(last: Knowledge | None, parts: Iterable[Knowledge | None]) -> Knowledge:
        """The next of a series in which each includes the last, such as those left at one lock."""
        following = Knowledge([last, *parts])
        following._series = last._series if last else following._serial
        return following

    def __lt__(self, other: Knowledge) -> bool:
        return self._serial > other._serial  # The newest first: it may include the others.

    def times(self) -> Times:
        if self._times is not None:
            return self._times
        times: Times = {}
        included: dict[int, int] = {}
        opened: dict[int, int] = {}
        todo, seen = [self], {self}
        while todo:
            part = heapq.heappop(todo)
            if part._series is not None:
                if part._serial <= included.get(part._series, -1):
                    continue
                opened.setdefault(part._series, part._serial)
            _join(times, part._own() if part._times is None else part._times, np.maximum)
            _join(included, part._includes, max)
            for further in set(part._parts) - seen:
                heapq.heappush(todo, further)
                seen.add(further)
        _join(included, opened, max)
        self._times, self._includes, self._parts, self._own = times, included, [], dict
        return times


def _join(known: dict, news: dict, later: Callable) -> None:
    both = {k: later(known[k], news[k]) for k in known.keys() & news if known[k] is not news[k]}
    known |= news
    known |= both
