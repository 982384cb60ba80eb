"""The state of one batch of threads: an array for each register, and all that they share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..faults import Fault, KernelFault, NotModelled
from .context import Context
from .doubts import Accumulators, Doubts
from .kernel import Instruction
from .memory import Memory
from .ordering import Clocks
from .spaces import RANK_SHIFT, Spaces
from .threads import Threads

BITS: dict[int, np.dtype] = {1: np.dtype(bool), **{8 * n: np.dtype(f"u{n}") for n in (1, 2, 4, 8)}}
_TIMERS = ("%clock", "%clock64", "%globaltimer", "%globaltimer_lo")
Unit = TypeVar("Unit")


class Registers(dict[Any, np.ndarray]):
    """Each register's bits, for every thread. An array is never changed, only replaced.

    Under the key `(number or name, bits)` are constants, special registers and addresses.
    """

    def __init__(self, context: Context, spaces: Spaces, threads: Threads) -> None:
        self.context, self.spaces, self.threads = context, spaces, threads

    def __missing__(self, key: str | tuple[int | str, int]) -> np.ndarray:
        if isinstance(key, str):  # Never written. Zero would pass for a cleared accumulator.
            bits = self.context.kernel.widths[key]
            what: int | str = 2**bits - 1  # NaN, in a float of any width
        else:
            what, bits = key
        value = what if isinstance(what, int) else self._look_up(what)
        array = np.empty(self.threads.count, BITS[bits])
        array[...] = value if isinstance(what, int) else np.asarray(value)
        if what not in _TIMERS:
            self[key] = array
        return array

    def _look_up(self, name: str) -> np.ndarray | int:
        if name in _TIMERS:  # There is no time here, but a loop that waits for a while must end.
            return 16 * self.context.record.instructions
        if name in self.spaces.symbols:
            variable = self.context.kernel.variables.get(name)
            shared = variable is not None and variable.space == "shared"
            return self.spaces.symbols[name] + (self.threads.rank << RANK_SHIFT) * shared
        if (value := self.threads.special(name)) is None:
            raise NotModelled(f"`{name}`")
        return value


class Machine:
    def __init__(self, context: Context, spaces: Spaces, clusters: np.ndarray) -> None:
        self.context, self.spaces = context, spaces
        self.threads = Threads(context.launch, clusters)
        self.registers = Registers(context, spaces, self.threads)
        self.clocks = Clocks(context, self.threads)
        self.doubts = Doubts(context)
        self.accumulators = Accumulators(context, self.threads)
        self.memory = Memory(context, spaces, self.threads, self.clocks, self.doubts)
        self._units: dict[object, Any] = {}

    def unit(self, kind: Callable[[Machine], Unit]) -> Unit:
        """The state of some family of instructions, such as the barriers. It is made on demand."""
        if kind not in self._units:
            self._units[kind] = kind(self)
        unit: Unit = self._units[kind]
        return unit

    def finish(self) -> None:
        """All threads have ended. Much of their state refers to itself, so would linger."""
        self.memory.check_departures()
        self.registers.clear()
        self._units.clear()

    def fault(
        self,
        kind: Fault,
        summary: str,
        who: np.ndarray,
        action: str,
        at: Instruction,
        advice: str = "",
    ) -> KernelFault:
        """A fault with one party."""
        party = self.context.party(self.threads.agent[who], action, at)
        return KernelFault(kind, summary, [party], advice)
