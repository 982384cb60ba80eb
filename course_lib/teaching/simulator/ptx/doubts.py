"""Values that a GPU does not promise, followed from register to register.

Compilers and good kernels alike load ahead of need, and divide in lanes that a mask will discard.
So a load of unwritten or contested memory, or a division by zero, only casts doubt on its result.
It becomes a fault when that value is stored, or decides an address or a branch.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..faults import Fault, KernelFault
from .context import Context
from .kernel import Instruction
from .threads import Group, Threads

_CASE_BITS = 32


class Doubts:
    """A doubt is a number: which suspect instruction it came from, and which of its cases."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.of: dict[str, np.ndarray] = {}  # For a register, each thread's doubt, or 0.
        self._suspects: list[Callable[[int], KernelFault]] = []

    def cast(self, doubtful: np.ndarray, explain: Callable[[int], KernelFault]) -> np.ndarray:
        """New doubts, where the flags are set. `explain` makes the fault for a flat index."""
        self._suspects.append(explain)
        cases = np.arange(doubtful.size).reshape(doubtful.shape)
        return (len(self._suspects) << _CASE_BITS | cases) * doubtful

    def assign(self, register: str, doubts: np.ndarray | None, group: Group) -> None:
        """The group has written a register, with these doubts or with none."""
        old = self.of.pop(register, None)
        if old is None and doubts is None:
            return
        kept = 0 if old is None or group.everyone else old
        new = np.where(group.mask, 0 if doubts is None else doubts, kept)
        if np.count_nonzero(new):
            self.of[register] = new

    def among(self, registers: tuple[str, ...]) -> np.ndarray | None:
        found = [self.of[name] for name in registers if name in self.of]
        return np.maximum.reduce(found) if found else None

    def insist(self, doubts: np.ndarray | None, pardon: Fault | None = None) -> None:
        """Values are put to use, so a doubt about them is a fault, unless it is pardoned."""
        if doubts is not None and np.count_nonzero(doubts):
            suspect, case = divmod(int(doubts[doubts != 0][0]), 1 << _CASE_BITS)
            if (fault := self._suspects[suspect - 1](case)).kind != pardon:
                self.context.report(fault)

    def use(self, registers: tuple[str, ...], group: Group, pardon: Fault | None = None) -> None:
        if (doubts := self.among(registers)) is not None:
            self.insist(group.pick(doubts), pardon)


class Accumulators:
    """The registers that a `wgmma` has yet to fill. Only another one, or a move, may touch them."""

    def __init__(self, context: Context, threads: Threads) -> None:
        self.context, self.threads = context, threads
        # For a register: the product that fills it, and when each thread started that.
        self.of: dict[str, tuple[Instruction, np.ndarray]] = {}
        self.finished = np.zeros(threads.count, np.int64)  # Those started by then are done.

    def start(self, product: Instruction, group: Group) -> None:
        before = self.of.get(product.writes[0], (product, 0))[1]
        started = np.where(group.mask, self.context.now, before)
        self.of |= dict.fromkeys(product.writes, (product, started))

    def finish(self, who: np.ndarray, time: int) -> None:
        self.finished[who] = time
        arrays = {id(started): started for _, started in self.of.values()}
        busy = {key for key, started in arrays.items() if (started > self.finished).any()}
        self.of = {name: entry for name, entry in self.of.items() if id(entry[1]) in busy}

    def touch(self, instruction: Instruction, group: Group) -> None:
        if instruction.base == "wgmma":
            return
        found = [self.of[name] for name in instruction.reads if name in self.of]
        for name in instruction.writes:
            if entry := self.of.pop(name, None):
                self.of[name] = entry[0], np.where(group.mask, 0, entry[1])
        for product, started in found:
            if instruction.base == "mov":
                self.of |= dict.fromkeys(instruction.writes, (product, started))
            elif (early := group.mask & (started > self.finished)).any():
                agents, party = self.threads.agent[early], self.context.party
                parties = [party(agents, "started it", product), party(agents, "read", instruction)]
                summary = "the accumulator of a `wgmma` is read before the product is done"
                advice = "Commit it and wait for its group."
                self.context.report(KernelFault(Fault.NOT_WAITED_FOR, summary, parties, advice))
