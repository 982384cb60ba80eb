"""One instruction's accesses to one tensor or array, and the faults that they can be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..faults import Fault, KernelFault, Party
from .context import Context, Site
from .spaces import FIRST_SHARED, Extent, Region
from .threads import Threads


@dataclass
class Access:
    """The arrays have an entry for each access, and `part` picks these from the instruction's."""

    context: Context
    threads: Threads
    site: Site
    extent: Extent
    who: np.ndarray
    address: np.ndarray
    part: np.ndarray | slice
    region: Region
    offset: np.ndarray  # In the region.

    def element(self, i: int, byte: int = 0) -> int:
        return (int(self.address[i]) + byte - self.extent.start) // self.extent.itemsize

    def name(self, i: int, byte: int = 0) -> str:
        """What the `i`th access touches, as in `board[3] (shared memory, byte 12)`."""
        extent, element = self.extent, self.element(i, byte)
        if extent.space == "local":
            return f"word {element} of a thread's register tensors"
        if extent.space == "shared":
            place = int(self.address[i]) + byte - FIRST_SHARED
            return f"{extent.name}[{element}] (shared memory, byte {place})"
        return f"{extent.name}[{element}] (global memory)"

    def party(self, i: int | np.ndarray, action: str = "") -> Party:
        agents = self.threads.agent[self.who[i]]
        return self.context.party(agents, action or self.site.past, self.site.instruction)

    def fault(
        self, kind: Fault, summary: str, parties: list[Party], advice: str, i: int, byte: int = 0
    ) -> KernelFault:
        """A fault at the `i`th access, whose name takes the place of `{}` in the summary."""
        summary = summary.replace("{}", self.name(i, byte))
        return KernelFault(kind, summary, parties, advice, self.extent.name, self.element(i, byte))

    def out_of_bounds(self, outside: np.ndarray) -> KernelFault:
        i, extent = int(outside[0]), self.extent
        if extent.start <= self.address[i] <= extent.end - self.site.size:
            limit = f"lies in a gap between the elements of {extent.name}"
        elif extent.space == "local":
            limit = f"is outside the {extent.length:,} that it has"
        else:
            limit = f"is outside {extent.name}, which has {extent.length:,} elements"
        # A vector may start inside, and end outside.
        byte = max(0, extent.end - int(self.address[i])) if self.address[i] >= extent.start else 0
        byte *= byte < self.site.size
        others = len(np.unique(self.who[outside])) - 1
        advice = f"So {'does 1 other thread' if others == 1 else f'do {others:,} other threads'}."
        advice *= others > 0
        if self.context.launch.replicated:  # The other threads may only hold copies.
            advice = "Is a mask missing, or an offset or a stride wrong?"
        party = self.party(i, f"{self.site.present} it")
        return self.fault(Fault.OUT_OF_BOUNDS, "{} " + limit, [party], advice, i, byte)

    def misaligned(self) -> KernelFault:
        size = self.site.size
        i = int(np.flatnonzero(self.address % size)[0])
        party = self.party(i, f"{self.site.present} {size} bytes at once from there")
        summary = f"{{}} is {self.address[i] % size} bytes past a multiple of {size}"
        advice = "An access must start on a multiple of its size."
        return self.fault(Fault.MISALIGNED, summary, [party], advice, i)

    def read_only(self) -> KernelFault:
        party = self.party(0, f"{self.site.present} it")
        return self.fault(Fault.READ_ONLY, "{} may only be read", [party], "", 0)

    def uninitialised(self, i: int, byte: int) -> KernelFault:
        advice = "On a GPU it holds whatever was left there."
        summary = "nothing has been written to {}"
        return self.fault(Fault.UNINITIALISED, summary, [self.party(i)], advice, i, byte)

    def too_early(self) -> KernelFault:
        summary = "the launch before this one may still be using {}"
        advice = "A dependent launch must call `griddepcontrol_wait` before it uses global memory."
        return self.fault(Fault.RACE, summary, [self.party(0)], advice, 0)
