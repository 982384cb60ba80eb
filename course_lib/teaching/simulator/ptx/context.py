"""What all the threads of a launch share: the order of their accesses, and how faults are told."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from ..faults import Fault, KernelFault, Line, Party
from .kernel import Instruction, Kernel
from .launch import Launch, Location, Options
from .record import Record
from .threads import THREAD_BITS, split_by

# A stamp says who made an access, and when: `time << AGENT_BITS | agent`. An agent is a thread;
# or, marked `IN_FLIGHT`, a thread's `cp.async`; or a channel, which stands for a stream of
# asynchronous work that ends in order, such as the copies that one mbarrier counts.
AGENT_BITS = 36
AGENT = (1 << AGENT_BITS) - 1
IN_FLIGHT, CHANNEL = 1 << 35, 1 << 34

_LANGUAGE_FILE = re.compile(r"-packages/(triton|cutlass|nvidia_cutlass_dsl)/")
_WORK = {"cp": "a copy", "wgmma": "a `wgmma`"}
_PAST = {"read": "read", "write": "wrote", "atomic": "atomically updated"}


@dataclass(frozen=True, eq=False)
class Site:
    """An access to memory, as far as the instruction's text fixes it."""

    instruction: Instruction
    kind: str  # "read", "write" or "atomic"
    space: str | None  # None for a generic address.
    size: int  # Bytes a thread.
    pointer: str = ""  # The register that holds the address.
    word: int = 0  # Bytes a register, if a read of unwritten memory matters.
    strong: bool = False  # Atomic, volatile, or with a memory order: it is meant to be shared.
    bulk: bool = False

    @property
    def past(self) -> str:
        """How a report says that a thread made this access."""
        base = self.instruction.base
        if "async" in self.instruction.modifiers or base == "wgmma":
            return f"started {_WORK.get(base, 'an asynchronous store')} that {self.present} it"
        return f"{_PAST[self.kind]} it"

    @property
    def present(self) -> str:
        return "atomically updates" if self.kind == "atomic" else f"{self.kind}s"


@dataclass
class Context:
    launch: Launch
    options: Options
    kernel: Kernel
    record: Record = field(default_factory=Record)
    now: int = 0  # Counts the accesses.
    traced: int = 0
    signals: int = 0  # Counts what could end a wait: strong writes of new values, and arrivals.
    changes: int = 0  # Counts the other writes.
    suspicious: bool = False  # A loop may be endless, so only a new value counts as a change.

    def __post_init__(self) -> None:
        seed = self.options.seed
        self.random = None if seed is None else np.random.default_rng(seed % 2**64)
        self.sites: dict[int, Site] = {}  # By time.
        self.starters: dict[int, np.ndarray] = {}  # The threads behind a channel's stamp.
        self._channels = count()
        self._lines: dict[tuple[Location, ...], Line | None] = {}
        self._told: set[object] = set()

    def tick(self, site: Site) -> int:
        """The part of a stamp that gives the time of a new access."""
        self.now += 1
        self.sites[self.now] = site
        return self.now << AGENT_BITS

    def new_channel(self) -> int:
        return CHANNEL | next(self._channels) << THREAD_BITS

    def line(self, instruction: Instruction) -> Line | None:
        """The innermost line behind an instruction that is not the language's own."""
        chain = instruction.chain
        if chain not in self._lines:
            line = None
            for file, number, _ in [at for at in chain if not _LANGUAGE_FILE.search(at[0])][::-1]:
                line = Line(file, number, line)
            if chain:
                line = self.launch.lines.get(chain[0], line or Line(*chain[0][:2]))
            self._lines[chain] = line
        return self._lines[chain]

    def party(self, agents: np.ndarray | int, action: str, at: Instruction | None) -> Party:
        """Some threads and what they did. If they are of several blocks, the first block's."""
        threads = np.unique(np.atleast_1d(agents) & ~IN_FLIGHT)
        block, part = next(split_by(threads >> THREAD_BITS))
        numbers = tuple((threads[part] % (1 << THREAD_BITS)).tolist())
        return Party(block, numbers, action, self.line(at) if at else None)

    def party_of(self, stamp: int) -> Party:
        """Who made the access that left a stamp."""
        site = self.sites[stamp >> AGENT_BITS]
        return self.party(self.starters.get(stamp, stamp & AGENT), site.past, site.instruction)

    def report(self, fault: KernelFault) -> None:
        """Raise a fault, or with `keep_going` collect the first of its sort at these lines."""
        survivable = (Fault.RACE, Fault.UNINITIALISED, Fault.NOT_WAITED_FOR)
        if not self.options.keep_going or fault.kind not in survivable:
            raise fault
        sort = fault.kind, fault.buffer, frozenset(party.line for party in fault.parties)
        if sort not in self._told:
            self._told.add(sort)
            self.record.faults.append(fault)
