"""Commit groups: how a thread waits for asynchronous work that it started itself."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..machine import Machine
from ..threads import Group

Finish = Callable[[np.ndarray], None]  # It gets a flag for each of the threads that started it.


class CommitGroups:
    """Each thread's unfinished work of one kind. `commit` closes a group, and starts the next."""

    def __init__(self, m: Machine) -> None:
        self.committed = np.zeros(m.threads.count, np.int64)
        self.work: list[tuple[np.ndarray, np.ndarray, Finish]] = []

    def start(self, who: np.ndarray, finish: Finish) -> None:
        self.work.append((who, self.committed[who], finish))

    def commit(self, group: Group) -> None:
        self.committed += group.mask

    def wait(self, group: Group, spare: int) -> None:
        """Finish all but the group's `spare` latest groups. With -1, even what is not committed."""
        limit = np.where(group.mask, self.committed - spare, 0)
        done, unfinished = np.iinfo(np.int64).max, []
        for who, numbers, finish in self.work:
            due = numbers < limit[who]
            if due.any():
                finish(due)
                numbers[due] = done
            if numbers.min() < done:
                unfinished.append((who, numbers, finish))
        self.work = unfinished
