"""Shadow memory: for each cell of real memory, the stamps of the accesses that a new one may meet.

A cell is as wide as the narrowest access so far, so that two threads may store the two halves of
a word. It recalls its last plain write. Of each other sort of access it recalls the last, the last
by another agent and the last by another warp, so that whoever comes next finds one not their own.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .context import AGENT, Site
from .threads import WARP

WRITE, STRONG_WRITE, READ, STRONG_READ = range(4)
_CONFLICTS = {
    WRITE: (WRITE, STRONG_WRITE, READ, STRONG_READ),
    STRONG_WRITE: (WRITE, READ),
    READ: (WRITE, STRONG_WRITE),
    STRONG_READ: (WRITE,),
}
WIDEST = 32  # Bytes in the widest access.
_BACKLOG = 256  # Instructions whose stamps may wait to be filed.


def sort_of(site: Site) -> int:
    return (READ if site.kind == "read" else WRITE) + site.strong


class Shadow:
    def __init__(self, size: int) -> None:
        self.size, self.cell = size, WIDEST
        self.stamps: dict[int, list[np.ndarray]] = {}
        # Most of what is read is never written, so stamps are filed only when they are needed.
        self.backlog: dict[int, list[tuple[np.ndarray, int, np.ndarray]]] = {
            sort: [] for sort in (STRONG_WRITE, READ, STRONG_READ)
        }

    def fit(self, size: int) -> int:
        """Make cells no wider than `size`, and say how many such an access covers."""
        if size < self.cell:
            for tables in self.stamps.values():
                tables[:] = [table.repeat(self.cell // size) for table in tables]
            self.cell = size
        return size // self.cell

    def cells(self, offset: np.ndarray, size: int) -> np.ndarray:
        """The cells that accesses cover, those of the first access first."""
        each = self.fit(size)
        first = offset >> self.cell.bit_length() - 1
        return first if each == 1 else (first + np.arange(each)[:, None]).T.ravel()

    def conflicts(
        self, sort: int, offset: np.ndarray, size: int
    ) -> Iterator[tuple[int, np.ndarray]]:
        """The earlier accesses that conflict with these unless ordered: a stamp a cell, or 0."""
        for other in _CONFLICTS[sort]:
            self._file(other)
            for table in self.stamps.get(other, ()):
                stamps = self._take(table, offset, size)
                if np.count_nonzero(stamps):
                    yield other, stamps

    def readers(self, offset: np.ndarray, size: int) -> list[np.ndarray]:
        return [self._take(table, offset, size) for table in self.stamps[READ][:2]]

    def note(self, sort: int, offset: np.ndarray, size: int, stamps: np.ndarray) -> None:
        each = self.fit(size)
        if sort == WRITE:
            self._tables(WRITE)[0][self.cells(offset, size)] = stamps.repeat(each)
        else:
            self.backlog[sort].append((offset, size, stamps))
            if len(self.backlog[sort]) > _BACKLOG:
                self._file(sort)

    def last_writes(self, offset: np.ndarray, size: int) -> np.ndarray:
        """The stamp of the last plain write to the first byte of each access."""
        return self._tables(WRITE)[0][offset // self.cell]

    def _take(self, table: np.ndarray, offset: np.ndarray, size: int) -> np.ndarray:
        rows = table.reshape(-1, size // self.cell)
        return rows.take(offset >> size.bit_length() - 1, axis=0).ravel()

    def _tables(self, sort: int) -> list[np.ndarray]:
        if sort not in self.stamps:
            many = 1 if sort == WRITE else 3
            self.stamps[sort] = [np.zeros(self.size // self.cell, np.int64) for _ in range(many)]
        return self.stamps[sort]

    def _file(self, sort: int) -> None:
        backlog = self.backlog.get(sort)
        if not backlog:
            return
        cells = np.concatenate([self.cells(offset, size) for offset, size, _ in backlog])
        stamps = np.concatenate([new.repeat(size // self.cell) for _, size, new in backlog])
        backlog.clear()
        latest, other_agent, other_warp = self._tables(sort)
        before = latest[cells]
        latest[cells] = stamps
        winner = latest[cells]
        for loser in (before, stamps):
            lost = ((loser != winner) & (loser != 0)).nonzero()[0]
            apart = (loser[lost] ^ winner[lost]) & AGENT
            for table, some in (other_agent, lost[apart != 0]), (other_warp, lost[apart >= WARP]):
                table[cells[some]] = loser[some]
