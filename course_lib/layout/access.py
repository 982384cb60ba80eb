"""What a pattern of accesses costs: sectors of global memory, and turns at the shared banks.

Each function takes a *thread-value layout*: mode 0 is the thread, the other modes count the values
that a thread touches, and the result is an element's offset. A layout of rank 1 has one value a
thread. Threads run in warps of 32, and a warp issues one *request* for each value, or for each
`vector` neighbouring values. Element 0 lies `base` bytes past a 128-byte boundary.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from course_lib.layout.errors import LayoutError
from course_lib.layout.nested import is_tuple
from course_lib.layout.operands import layout_of
from course_lib.layout.queries import size

WARP_SIZE = 32
SECTOR_BYTES = 32
BANKS = 32
BANK_BYTES = 4
ACCESS_LIMIT = 1 << 20
"""The most accesses that are counted. Blocks repeat one pattern, so count one block's."""


@dataclass(frozen=True)
class Request:
    """One load or store by one warp: lane i touches `width` bytes at `addresses[i]`."""

    addresses: tuple[int, ...]
    width: int

    def sectors(self) -> set[int]:
        """The 32-byte sectors of global memory that it touches."""
        return {address // SECTOR_BYTES for address in self.addresses}

    def phases(self) -> list[Request]:
        """Shared memory serves 128 bytes at once: wide requests go by half or quarter warps."""
        lanes = BANKS * BANK_BYTES // max(self.width, BANK_BYTES)
        starts = range(0, len(self.addresses), lanes)
        return [Request(self.addresses[first : first + lanes], self.width) for first in starts]

    def words(self) -> set[int]:
        """The 4-byte words that it touches. Lanes that want the same word share it for free."""
        pieces = range(0, self.width, BANK_BYTES)
        return {(address + piece) // BANK_BYTES for address in self.addresses for piece in pieces}

    def turns(self) -> list[int]:
        """For each phase, the most words that it needs from any one bank."""
        return [
            max(Counter(word % BANKS for word in phase.words()).values()) for phase in self.phases()
        ]


def requests(
    layout: Any, element_bytes: int = 4, *, vector: int = 1, base: int = 0
) -> Iterator[Request]:
    """The requests of the first warp, then those of the second, and so on."""
    layout = layout_of(layout)
    width = element_bytes * vector
    if type(width) is not int or element_bytes < 1 or width not in (1, 2, 4, 8, 16):
        raise LayoutError(
            f"a thread moves 1, 2, 4, 8 or 16 bytes at once, not {vector} x {element_bytes}"
        )
    if size(layout) == 0:
        return
    if not isinstance(layout(0), int):
        raise LayoutError(f"{layout} gives coordinates, not offsets")
    threads = size(layout, 0) if is_tuple(layout.shape) and layout.shape else size(layout)
    values = size(layout) // threads

    def address(thread: int, first: int) -> int:
        group = [layout(thread + v * threads) for v in range(first, min(first + vector, values))]
        if group != list(range(group[0], group[0] + vector)):
            raise LayoutError(
                f"thread {thread} cannot move offsets {group} as one vector of {vector} neighbours"
            )
        if (byte := base + group[0] * element_bytes) % width:
            raise LayoutError(
                f"thread {thread} would move {width} bytes at byte {byte}, which is misaligned: "
                "a GPU faults on that"
            )
        return byte

    for lane_0 in range(0, threads, WARP_SIZE):
        warp = range(lane_0, min(lane_0 + WARP_SIZE, threads))
        for first in range(0, values, vector):
            yield Request(tuple(address(thread, first) for thread in warp), width)


def _all_requests(layout: Any, element_bytes: int, vector: int, base: int) -> Iterator[Request]:
    if size(layout) > ACCESS_LIMIT:
        raise LayoutError(
            f"{layout_of(layout)} makes {size(layout):,} accesses, and the limit is "
            f"{ACCESS_LIMIT:,}: count one tile"
        )
    return requests(layout, element_bytes, vector=vector, base=base)


def count_sectors(layout: Any, element_bytes: int = 4, *, vector: int = 1, base: int = 0) -> int:
    """The sectors that each request touches, added up. No credit is given for caches.

    >>> from course_lib.layout import Layout
    >>> count_sectors(Layout(32, 1)), count_sectors(Layout(32, 8))
    (4, 32)
    """
    made = _all_requests(layout, element_bytes, vector, base)
    return sum(len(request.sectors()) for request in made)


def _turns(layout: Any, element_bytes: int, vector: int, base: int) -> list[int]:
    made = _all_requests(layout, element_bytes, vector, base)
    return [turns for request in made for turns in request.turns()]


def count_wavefronts(layout: Any, element_bytes: int = 4, *, vector: int = 1, base: int = 0) -> int:
    """The turns that shared memory takes to serve every request. A bank gives one word a turn.

    >>> from course_lib.layout import Layout
    >>> count_wavefronts(Layout(32, 1)), count_wavefronts(Layout(32, 32))
    (1, 32)
    """
    return sum(_turns(layout, element_bytes, vector, base))


def count_bank_conflicts(
    layout: Any, element_bytes: int = 4, *, vector: int = 1, base: int = 0
) -> int:
    """The turns wasted because lanes want different words of one bank: 0 is perfect.

    >>> from course_lib.layout import Layout
    >>> count_bank_conflicts(Layout(32, 32)), count_bank_conflicts(Layout(32, 33))
    (31, 0)
    """
    return sum(turns - 1 for turns in _turns(layout, element_bytes, vector, base))


def conflict_ways(layout: Any, element_bytes: int = 4, *, vector: int = 1, base: int = 0) -> int:
    """The n of the worst "n-way conflict": 1 is perfect, and 32 the slowest there is."""
    return max(_turns(layout, element_bytes, vector, base), default=1)
