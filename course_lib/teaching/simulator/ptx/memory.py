"""Loads, stores and atomics, each checked and recorded. Data travels as a row of bytes a thread."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..faults import Fault, KernelFault, TooMuchWork
from .access import Access
from .context import AGENT_BITS, IN_FLIGHT, Context, Site
from .doubts import Doubts
from .ordering import Clocks
from .races import find_collision, find_rivals, find_unfenced, race
from .record import Traffic
from .shadow import sort_of
from .spaces import FIRST_SHARED, RANK_SHIFT, WINDOW_SHIFT, WINDOWS, Extent, Region, Spaces
from .threads import Threads, split_by

TRACE_LIMIT = 1 << 24  # Accesses in a record, at 20 bytes each.
_ALL = slice(None)
_SPACE_OF_WINDOW = {window >> WINDOW_SHIFT: space for space, window in WINDOWS.items()}


class Memory:
    """Memory as one batch of threads sees it."""

    def __init__(
        self, context: Context, spaces: Spaces, threads: Threads, clocks: Clocks, doubts: Doubts
    ) -> None:
        self.context, self.spaces, self.threads = context, spaces, threads
        self.clocks, self.doubts = clocks, doubts
        self.shared = Region.blank(spaces.shared_pitch * threads.blocks, watched=True)
        self.local = Region.blank(spaces.local_size * threads.count, watched=False)
        self.early = np.full(threads.blocks, context.launch.dependent)  # Yet to wait for its turn.
        self.proxy_fenced = np.zeros(threads.blocks, np.int64)  # When each last had such a fence.
        self._visits: list[tuple[Access, np.ndarray, np.ndarray]] = []
        self._block, self._thread = threads.block.astype(np.int32), threads.thread.astype(np.int32)

    def read(
        self, site: Site, who: np.ndarray, address: np.ndarray, channel: int | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The bytes at the addresses, and any doubts about each of their words."""
        rows, doubts = np.empty((len(who), site.size), np.uint8), None
        words = site.size // (site.word or site.size)
        for access in self.locate(site, who, address):
            rows[access.part] = access.region.take(access.offset, site.size)
            for found in self._doubts(access, words):
                doubts = np.zeros((len(who), words), np.int64) if doubts is None else doubts
                doubts[access.part] = np.maximum(doubts[access.part], found)
            self._note(access, channel)
        return rows, doubts

    def write(
        self,
        site: Site,
        who: np.ndarray,
        address: np.ndarray,
        rows: np.ndarray,
        channel: np.ndarray | int | None = None,
    ) -> list[Access]:
        """Store bytes. `channel` is for asynchronous work: its channels, or `IN_FLIGHT`."""
        accesses = self.locate(site, who, address)
        for access in accesses:
            mine, shadow = rows[access.part], access.region.shadow
            self._check_write(access, mine)
            self._put(access, mine)
            stamps = self._note(access, channel)
            collides = shadow and not site.strong and len(mine) > 1
            if shadow and collides and (fault := find_collision(access, shadow, stamps, mine)):
                self.context.report(fault)
        return accesses

    def update(
        self,
        site: Site,
        who: np.ndarray,
        address: np.ndarray,
        change: Callable[[Access, np.ndarray], np.ndarray],
        channel: int | None = None,
    ) -> list[Access]:
        """An atomic. `change` gets the bytes at each address, and gives what they end up as."""
        accesses = self.locate(site, who, address)
        for access in accesses:
            self._check_write(access, None)
            unwritten = access.region.unwritten(access.offset, site.size) if site.word else None
            if unwritten is not None:
                i, byte = divmod(int(unwritten.argmax()), site.size)
                self.context.report(access.uninitialised(i, byte))
            self._put(access, change(access, access.region.take(access.offset, site.size)))
            self._note(access, channel)
        return accesses

    # From addresses to tensors and arrays

    def locate(self, site: Site, who: np.ndarray, address: np.ndarray) -> list[Access]:
        """Sort accesses by the tensor or array that they touch. Each must lie within one."""
        if site.space is not None:
            return self._locate(site, site.space, who, address, _ALL)
        accesses = []
        for window, part in split_by(address >> WINDOW_SHIFT):
            space = _SPACE_OF_WINDOW.get(window, "global")
            inner = address[part] - WINDOWS[space]
            wide = "shared::cluster" if space == "shared" else space
            accesses += self._locate(site, wide, who[part], inner, part)
        return accesses

    def _locate(
        self, site: Site, space: str, who: np.ndarray, address: np.ndarray, part: np.ndarray | slice
    ) -> list[Access]:
        threads, spaces, region = self.threads, self.spaces, self.shared
        if space == "local":
            extents, region = spaces.local, self.local
            offset = address + who * spaces.local_size
        elif space.startswith("shared"):
            slot = threads.slot[who]
            if threads.ranks > 1:
                rank = own = threads.rank[who]
                if space == "shared::cluster":
                    rank = address >> RANK_SHIFT
                    rank = np.where((rank >= 0) & (rank < threads.ranks), rank, own)
                    slot = slot + rank - own
                address = address - (rank << RANK_SHIFT)
            extents = self._shared_arrays(site, address)
            offset = address + slot * spaces.shared_pitch
        else:
            extents, offset = spaces.reach.get(site.pointer, spaces.anywhere), address

        def access(extent: Extent, some: np.ndarray | slice) -> Access:
            home = extent.region or region
            inner = some if isinstance(part, slice) else part[some]
            place = offset[some] - home.origin if home.origin else offset[some]
            return Access(
                self.context, threads, site, extent, who[some], address[some], inner, home, place
            )

        accesses, left = [], None
        low, high = int(address.min()), int(address.max()) + site.size
        for extent in extents:
            if high <= extent.start or low >= extent.end:
                continue
            whole = extent.start <= low and high <= extent.end and extent.members is None
            if whole and left is None:
                accesses.append(access(extent, _ALL))
                break
            left = np.ones(len(who), bool) if left is None else left
            gaps_too = site.kind == "read" and self.context.launch.may_read_gaps
            inside = left & extent.holds(address, site.size, gaps_too)
            if inside.any():
                accesses.append(access(extent, inside.nonzero()[0]))
                left &= ~inside
        if not accesses or (left is not None and left.any()):
            outside = np.arange(len(who)) if left is None else left.nonzero()[0]
            stray = int(address[outside[0]])
            nearest = min(
                extents or [Extent("any tensor", "global", 0, 0, 1)],
                key=lambda extent: max(extent.start - stray, stray - extent.end),
            )
            raise access(nearest, _ALL).out_of_bounds(outside)
        if np.bitwise_or.reduce(address) & site.size - 1:
            raise next(a for a in accesses if (a.address % site.size).any()).misaligned()
        return accesses

    def _shared_arrays(self, site: Site, address: np.ndarray) -> list[Extent]:
        """The arrays that an access may touch: those that its line names, as far as we can tell."""
        instruction, every = site.instruction, self.spaces.shared
        chain = instruction.chain
        names = self.context.launch.shared_names.get(chain[0], ()) if chain else ()
        meant = [array for array in every if array.name in names]
        if instruction.base == "mbarrier" or not meant:
            return every
        touch = np.any([(address < a.end) & (address + site.size > a.start) for a in meant], axis=0)
        if touch.all():  # The compiler may have joined it with an access to the next array.
            return meant + every
        return meant if touch.any() or instruction.sure_of_its_line else every

    # Checks

    def _doubts(self, access: Access, words: int) -> list[np.ndarray]:
        site, shadow, found = access.site, access.region.shadow, []
        word = site.size // words
        unwritten = access.region.unwritten(access.offset, site.size) if site.word else None
        if unwritten is not None:
            flags = unwritten.reshape(-1, words, word).min(axis=2)
            found.append(
                self.doubts.cast(
                    flags, lambda i: access.uninitialised(i // words, i % words * word)
                )
            )
        if site.word and access.region.doubts is not None:
            stored = access.region.doubts.reshape(-1, words, word)[access.offset // site.size]
            found.append(stored.max(axis=2))
        rivals = find_rivals(access, shadow, self.clocks) if shadow else None
        if shadow and rivals is not None:
            stamps = rivals.repeat(shadow.cell, axis=1).reshape(-1, word).max(axis=1)
            flags = stamps.reshape(-1, words) != 0
            found.append(
                self.doubts.cast(
                    flags, lambda i: race(access, i // words, i % words * word, int(stamps[i]))
                )
            )
        elif shadow and site.bulk and (fault := find_unfenced(access, shadow, self.proxy_fenced)):
            self.context.report(fault)
        return found

    def _check_write(self, access: Access, rows: np.ndarray | None) -> None:
        if access.extent.read_only:
            raise access.read_only()
        shadow = access.region.shadow
        if shadow and (rivals := find_rivals(access, shadow, self.clocks, rows)) is not None:
            i, cell = map(int, np.argwhere(rivals)[0])
            self.context.report(race(access, i, cell * shadow.cell, int(rivals[i, cell])))

    def _put(self, access: Access, rows: np.ndarray) -> None:
        context, region, site = self.context, access.region, access.site
        compare = site.strong or context.suspicious
        if not compare or (region.take(access.offset, site.size) != rows).any():
            context.changes += 1
            context.signals += site.strong
        region.put(access.offset, rows)

    def _note(self, access: Access, channel: np.ndarray | int | None) -> np.ndarray:
        """Leave an access's stamps in shadow memory, and put it on the record."""
        context, site, space = self.context, access.site, access.extent.space
        agents = self.threads.agent[access.who]
        if channel is None:
            stamps = agents | context.tick(site)
        elif isinstance(channel, int) and channel == IN_FLIGHT:
            stamps = agents | (context.tick(site) | IN_FLIGHT)
        else:
            mine = channel if isinstance(channel, int) else channel[access.part]
            stamps = np.broadcast_to(mine | context.tick(site), len(agents))
            for stamp, some in split_by(stamps):
                context.starters[stamp] = agents[some[:1] if site.bulk else some]
        if access.region.shadow:
            access.region.shadow.note(sort_of(site), access.offset, site.size, stamps)
        if space == "global" and context.launch.dependent:
            if self.early[self.threads.slot[access.who]].any():
                context.report(access.too_early())
        elif space == "shared" and self.threads.ranks > 1 and site.space != "shared":
            self._visit(access, stamps)
        if context.options.trace and space in ("global", "shared"):
            self._trace(access)
        return stamps

    def _trace(self, access: Access) -> None:
        context, site, extent, who = self.context, access.site, access.extent, access.who
        context.traced += len(who)
        if context.traced > TRACE_LIMIT * context.options.patience:
            raise TooMuchWork(
                f"the launch makes over {context.traced - len(who):,} accesses, too many to keep "
                "a record of: use a smaller input, or `trace=False`"
            )
        shared = extent.space == "shared"
        context.record.lengths.setdefault(extent.name, extent.length)
        context.record.traffic.append(
            Traffic(
                site.kind,
                extent.name,
                shared,
                site.instruction.opcode,
                site.instruction.number,
                context.line(site.instruction),
                site.size,
                extent.itemsize,
                extent.start - FIRST_SHARED * shared,
                self._block[who],
                self._thread[who],
                access.address - FIRST_SHARED * shared,
                self.clocks.barriers[who],
                site.bulk,
            )
        )

    # A block's shared memory is there only while the block runs.

    def _visit(self, access: Access, stamps: np.ndarray) -> None:
        away = access.offset // self.spaces.shared_pitch != self.threads.slot[access.who]
        if not away.any():
            return
        self._visits.append((access, stamps * away, self.clocks.cluster_arrivals[access.who]))
        if (early := away & (self.clocks.cluster_waits[access.who] == 0)).any():
            self.context.report(_absent_host(access, int(early.argmax()), "not have started"))

    def check_departures(self) -> None:
        """Once all threads have ended: no block may have left while another could still visit."""
        if not self._visits:
            return
        threads, clocks = self.threads, self.clocks
        clocks.sync_blocks(threads.group(threads.exists))
        waits = threads.by_block(clocks.cluster_waits).max(axis=1)
        for access, stamps, arrivals in self._visits:
            host = access.offset // self.spaces.shared_pitch
            late = ((stamps >> AGENT_BITS != 0) & (arrivals >= waits[host])).nonzero()[0]
            late = late[clocks.unordered(stamps[late], host[late] * threads.width)]
            if len(late):
                self.context.report(_absent_host(access, int(late[0]), "have ended"))


def _absent_host(access: Access, i: int, state: str) -> KernelFault:
    summary = f"{{}} belongs to another block, which may {state}"
    advice = "Use another block's shared memory only between two cluster barriers."
    return access.fault(Fault.RACE, summary, [access.party(i)], advice, i)
