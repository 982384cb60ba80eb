"""Runs a whole launch, a batch of clusters at a time, within an H100's limits and our own."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterator

import numpy as np

from ..faults import Fault, KernelFault, TooMuchWork
from .context import Context
from .kernel import Kernel
from .launch import Launch, Options
from .machine import Machine
from .parser import parse
from .record import Record
from .scheduler import Scheduler
from .spaces import FIRST_SHARED, Spaces, round_up
from .threads import WARP

THREAD_LIMIT = 1 << 20  # In a launch.
SECONDS_LIMIT = 30  # Of the CPU's time, for a launch.
# A batch is large enough that NumPy's time counts more than Python's, and stays in the caches.
BATCH_THREADS, BATCH_BYTES = 8192, 1 << 22

# An H100's limits.
SMS, THREADS_AN_SM, BLOCKS_AN_SM, SHARED_AN_SM = 132, 2048, 32, 228 * 1024
LARGEST = {"grid": (2**31 - 1, 65535, 65535), "block": (1024, 1024, 64), "cluster": (16, 16, 16)}


def execute(launch: Launch, options: Options = Options()) -> Record:  # noqa: B008
    """Run a launch. It changes the buffers in place, and raises the first fault that it finds."""
    kernel = parse(launch.ptx, launch.entry)
    context, spaces = Context(launch, options, kernel), Spaces(kernel, launch)
    record = context.record
    record.shared_bytes = spaces.shared_end - FIRST_SHARED
    record.lengths = {extent.name: extent.length for extent in spaces.tensors.values()}
    try:
        if problem := next(_problems(kernel, launch, record.shared_bytes), None):
            raise KernelFault(Fault.BAD_LAUNCH, problem)
        with np.errstate(all="ignore"):
            _Grid(context, spaces).run()
    except KernelFault as fault:
        fault.run = record
        raise
    finally:
        spaces.remember_writes()
    return record


def _problems(kernel: Kernel, launch: Launch, shared_bytes: int) -> Iterator[str]:
    """The reasons for which an H100 would refuse the launch."""
    for name, largest in LARGEST.items():
        sizes = tuple(getattr(launch, name))
        if not all(1 <= size <= most for size, most in zip(sizes, largest, strict=True)):
            yield f"a {name} of {sizes}: each size must be at least 1, and at most {largest}"
    threads, directives = math.prod(launch.block), kernel.directives
    if threads > (most := math.prod(directives.get("maxntid", (1024,)))):
        yield f"a block of {threads:,} threads: the limit is {most:,}"
    for name, directive in ("block", "reqntid"), ("cluster", "reqnctapercluster"):
        sizes = tuple(getattr(launch, name))
        if sizes != (required := (*directives.get(directive, sizes), 1, 1)[:3]):
            yield f"a {name} of {sizes}: the kernel was compiled for {required}"
    if math.prod(launch.cluster) > 16:
        yield f"a cluster of {math.prod(launch.cluster)} blocks: the limit is 16"
    if any(size % step for size, step in zip(launch.grid, launch.cluster, strict=True)):
        yield f"a grid of {launch.grid} is not made of whole clusters of {launch.cluster}"
    if shared_bytes > (most := SHARED_AN_SM - FIRST_SHARED):
        yield f"{shared_bytes:,} bytes of shared memory a block: the limit is {most:,}"


class _Grid:
    """Batches run one after another. Another starts early only if those running wait for it."""

    def __init__(self, context: Context, spaces: Spaces) -> None:
        self.context, self.spaces = context, spaces
        launch, options = context.launch, context.options
        width, ranks = round_up(math.prod(launch.block), WARP), math.prod(launch.cluster)
        self.blocks, self.ended = math.prod(launch.grid), 0
        if self.blocks * width > (limit := int(THREAD_LIMIT * options.patience)):
            raise TooMuchWork(
                f"a launch of {self.blocks:,} blocks of {width} threads: the simulator runs at "
                f"most {limit:,} threads, so try it on a smaller input"
            )
        an_sm = min(THREADS_AN_SM // width, BLOCKS_AN_SM, SHARED_AN_SM // spaces.shared_end)
        self.resident = max(ranks, options.resident_blocks or SMS * an_sm)
        memory = spaces.shared_pitch + spaces.local_size * width
        self.batch = max(1, min(BATCH_THREADS // width, BATCH_BYTES // memory) // ranks)
        clusters = np.arange(self.blocks // ranks)
        self.unstarted = (
            clusters if context.random is None else context.random.permutation(clusters)
        )
        self.began = time.process_time()

    def run(self) -> None:
        context, ranks = self.context, math.prod(self.context.launch.cluster)
        running: deque[tuple[Scheduler, Iterator[bool]]] = deque()
        stuck = 0  # How many batches in a row have found that they can do nothing.
        while running or len(self.unstarted):
            room = self.resident - sum(
                scheduler.m.threads.living_blocks for scheduler, _ in running
            )
            if count := min(self.batch, room // ranks, len(self.unstarted)):
                clusters, self.unstarted = np.split(self.unstarted, [count])
                scheduler = Scheduler(Machine(context, self.spaces, clusters), self._check_budget)
                running.appendleft((scheduler, scheduler.run()))
                stuck = 0
            elif stuck >= len(running):
                raise self._deadlock(running[0][0])
            scheduler, progress = running.popleft()
            before = context.changes, context.signals
            try:
                outcome = next(progress, None)
            finally:
                passed = int(scheduler.m.clocks.barriers.max())
                context.record.barriers = max(context.record.barriers, passed)
            stuck = stuck + 1 if outcome and before == (context.changes, context.signals) else 0
            if outcome is None:
                self.ended += scheduler.m.threads.blocks
            else:
                running.append((scheduler, progress))

    def _deadlock(self, scheduler: Scheduler) -> KernelFault:
        fault = scheduler.stall()
        if not len(self.unstarted):
            return fault
        advice = (
            f"Only {self.resident:,} of the {self.blocks:,} blocks run at once, and no other can "
            "start until some of those end."
        )
        return KernelFault(fault.kind, fault.summary, fault.parties, advice)

    def _check_budget(self) -> None:
        spent, limit = (
            time.process_time() - self.began,
            SECONDS_LIMIT * self.context.options.patience,
        )
        # After a few seconds, the blocks that have ended show how long all of them will take.
        expected = spent * self.blocks / self.ended if self.ended and spent > limit / 10 else spent
        if spent > limit or expected > 2 * limit:
            raise TooMuchWork(
                f"`{self.context.launch.entry[:60]}` would keep the simulator busy for more than "
                f"{limit:g} seconds: look for a loop that never ends, or try a smaller input"
            )
