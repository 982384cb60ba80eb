"""The simulated machine: launches, clusters, blocks, warps and threads, and who runs now."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from greenlet import greenlet

from course_lib.layout import WARP_SIZE

from .faults import Fault, KernelFault, Line, Party, Place

if TYPE_CHECKING:
    from .memory import Buffer
    from .races import History
    from .trace import Run

Triple = tuple[int, int, int]


@dataclass(eq=False)
class Session:
    """One call of `simulate`."""

    run: Run
    is_reported: Callable[[str], bool]  # Whether a fault may point into this file.
    tracing: bool
    keep_going: bool
    shuffle: Callable[[list[Any]], None]
    buffers: list[Buffer] = field(default_factory=list)
    suspects: list[KernelFault] = field(default_factory=list)  # Uninitialised, or half a race?
    clock: int = 1  # Advances whenever threads synchronise.
    changes: int = 0  # Advances whenever memory changes.


@dataclass(eq=False)
class Launch:
    index: int
    grid: Triple
    block: Triple
    cluster: Triple
    shared_bytes: int
    overlaps: bool  # A dependent launch may start before the one before it has ended.


@dataclass(eq=False)
class Cluster:
    """Blocks that run at the same time. Without clusters, each block is one."""

    launch: Launch
    scheduler: greenlet
    blocks: list[Block] = field(default_factory=list)
    ready: deque[Thread] = field(default_factory=deque)
    arrivals: list[dict[Thread, int]] = field(default_factory=list)  # One for each barrier.


@dataclass(eq=False)
class Block:
    cluster: Cluster
    index: int
    coordinate: Triple
    rank: int
    memory: bytearray
    history: History
    threads: list[Thread] = field(default_factory=list)
    shared: dict[object, Buffer] = field(default_factory=dict)
    meetings: dict[object, Any] = field(default_factory=dict)
    mailboxes: dict[int, Any] = field(default_factory=dict)  # The open ones, by address.
    synced: int = 0  # The clock at the last barrier.
    barriers: int = 0
    # Other blocks' last accesses to its memory: the clock, the cluster barriers before, the line.
    visits: dict[tuple[Thread, str], tuple[int, int, Place | None]] = field(default_factory=dict)


class Thread(greenlet):
    """One GPU thread. It runs until it has to wait for another, and then gives way."""

    def __init__(self, block: Block, index: int, body: Callable[[], None]) -> None:
        super().__init__(body, block.cluster.scheduler)
        self.block, self.index = block, index
        self.warp, self.lane = divmod(index, WARP_SIZE)
        self.finished = False
        self.waiting_at: str | None = None
        self.received: Any = None
        self.lanes_synced = [0] * WARP_SIZE  # The clock when it last met each lane of its warp.
        self.cluster_synced: dict[Thread, int] = {}
        self.cluster_arrivals = self.cluster_waits = 0
        self.follows_earlier_launches = not block.cluster.launch.overlaps
        self.iterations: list[int] = []  # Of the loops that it is in; kept only for a trace.
        self.copies: list[tuple[Any, list[Any]]] = []  # Asked for, and not yet waited for.
        self.seen: dict[object, int] = {}  # How often it has run an instruction.

    def wait(self, reason: str) -> Any:
        """Let other threads run until one of them puts this one back in the queue."""
        self.waiting_at = reason
        cluster = self.block.cluster
        # Only the scheduler starts threads: a greenlet begins as deep in the stack as its starter.
        started = cluster.ready and cluster.ready[0]
        (cluster.ready.popleft() if started else cluster.scheduler).switch()
        now.thread, self.waiting_at = self, None
        return self.received

    def party(self, action: str, place: Place | None) -> Party:
        return Party(self.block.index, (self.index,), action, Line.at(place) if place else None)


class _Now:
    """The running session and thread. Host code runs in a session, but in no thread."""

    __slots__ = ("session", "thread")
    session: Any
    thread: Any


now = _Now()
now.session = now.thread = None


def running(what: str) -> Thread:
    """The running thread, which `what` cannot do without."""
    if now.thread is None:
        raise RuntimeError(f"{what} only works inside a @cute.kernel that has been launched")
    return now.thread


def place_of(frame: FrameType | None) -> Place | None:
    """The innermost of the learner's lines in a stack."""
    is_reported = now.session.is_reported
    while frame is not None:
        if is_reported(frame.f_code.co_filename):
            return frame.f_code, frame.f_lasti
        frame = frame.f_back
    return None


_positions: dict[int, tuple[CodeType, list[int]]] = {}


def call_path() -> tuple[int, ...]:
    """The calls that led here. The DSL inlines every call, so this names one instruction.

    Each call is known by its position in the source: its bytecode changes as Python warms up.
    """
    path, frame = [], sys._getframe(1)
    while frame.f_back is not None:
        frame = frame.f_back
        code = frame.f_code
        if id(code) not in _positions:
            _positions[id(code)] = code, [hash(position) for position in code.co_positions()]
        path.append(_positions[id(code)][1][frame.f_lasti // 2])
    return tuple(path)


def fault_here(kind: Fault, summary: str, action: str = "got here", **details: Any) -> KernelFault:
    """A fault of the running thread, at its current line."""
    parties = [now.thread.party(action, place_of(sys._getframe(1)))] if now.thread else []
    return KernelFault(kind, summary, parties, **details)
