"""Runs a batch: decides which threads go next, and takes them through their instructions.

Threads that are at the same instruction form a group, and run it together. A branch splits a group,
and the group that is furthest behind always goes first, so the parts soon join again. That alone
would let a loop starve the threads that it waits for, so a loop that makes no headway is put to
sleep until all the others have had their turn.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ..faults import Fault, KernelFault, NotModelled
from .decoding import Decoder, Run
from .flow import ENDS, MAY_WAIT, Flow
from .instructions import arithmetic
from .kernel import Kernel
from .machine import Machine
from .stalls import explain_stall
from .threads import WARP, Group

# The turns of one loop in one batch; fewer in proportion, if over so many threads take them.
TURN_LIMIT, _TURN_THREADS = 100_000, 2048
_TURNS_AWAKE = 256  # Any loop sleeps after so many.
_IDLE_ROUNDS = 32  # A batch that polls in vain for so long makes way for other blocks.

Parked = dict[int, np.ndarray]  # For an instruction, a mask of the threads that are to run it.


class Step:
    """An instruction, ready to run."""

    def __init__(self, kernel: Kernel, flow: Flow, pc: int) -> None:
        instruction = self.instruction = kernel.code[pc]
        d = Decoder(kernel, flow, instruction)
        self.guard = d.reader(instruction.guard, "pred") if instruction.guard else None
        self.may_wait = instruction.base in MAY_WAIT
        # A seed holds warps back after a barrier, and a producer after it has started a TMA copy.
        self.may_stall = instruction.base in ("bar", "barrier") or "tensor" in instruction.modifiers
        self.run: Run | None = None if instruction.base in ENDS else d.build(arithmetic)
        self.index = d.readers(0, "u32")[0] if instruction.base == "brx" else None
        self.doubt, self.dead = d.doubt, flow.dead.get(pc, ())


@lru_cache(maxsize=64)
def _program(kernel: Kernel) -> tuple[Flow, dict[int, Step]]:
    return Flow(kernel), {}


def _park(place: Parked, pc: int, mask: np.ndarray) -> None:
    if np.count_nonzero(mask):
        place[pc] = place[pc] | mask if pc in place else mask


class Scheduler:
    def __init__(self, m: Machine, check_budget: Callable[[], None]) -> None:
        self.m, self.check_budget = m, check_budget
        self.flow, self.steps = _program(m.context.kernel)
        self.ready: Parked = {}
        self.waiting: Parked = {}  # At a barrier or the like.
        self.looping: Parked = {}  # Asleep at the top of a loop.
        self.delayed: Parked = {}  # Held back by the seed.
        self.turns = Counter[int]()
        self.signals: dict[int, int] = {}  # How many there had been at each loop's last turn.
        self.pc = 0

    def run(self) -> Iterator[bool]:
        """Run to the end. While only other blocks can help, yield whether it is surely stuck."""
        context = self.m.context
        _park(self.ready, 0, self._delay_some(0, self.m.threads.exists))
        repeats = idle = 0
        before: tuple[object, dict[object, np.ndarray]] = None, {}
        while True:
            self._run_ready()
            if not (self.waiting or self.looping or self.delayed):
                return self.m.finish()
            # All have had their turn. If rounds like that change nothing, no later one will.
            progress = context.changes, context.signals
            state = {**self.m.registers, **self.waiting, **self.delayed}
            state |= {-1 - pc: mask for pc, mask in self.looping.items()}
            idle = idle + 1 if progress == before[0] else 0
            repeats = repeats + 1 if idle and _same(state, before[1]) else 0
            before = progress, state
            context.suspicious |= any(self.turns[pc] >= _TURNS_AWAKE for pc in self.looping)
            if repeats > 2 and not self.polls():
                raise self.stall()
            if repeats > 2 or (idle > _IDLE_ROUNDS and self.polls()):
                yield repeats > 2
            for parked in self.waiting, self.looping, self.delayed:
                while parked:
                    _park(self.ready, *parked.popitem())

    def polls(self) -> bool:
        """Whether some threads are watching memory that other blocks could change."""
        asking = [self.flow.polls[pc] for pc in self.looping if pc in self.flow.polls]
        return any(instruction.base != "mbarrier" for instruction in asking)

    def stall(self) -> KernelFault:
        return explain_stall(self.m, self.flow, self.waiting, self.looping)

    def _run_ready(self) -> None:
        try:
            while self.ready:
                pc = min(self.ready, key=self.flow.rank.__getitem__)
                self._advance(pc, self.m.threads.group(self.ready.pop(pc)))
                self.check_budget()
        except NotModelled as refusal:
            line = self.m.context.line(self.flow.code[self.pc])
            refusal.args = (f"{refusal}\n      {line}",) if line else refusal.args
            raise

    def _advance(self, start: int, group: Group) -> None:
        """Take a group to the end of its basic block, or as far as it can go."""
        m, steps, record = self.m, self.steps, self.m.context.record
        threads, doubts, accumulators = m.threads, m.doubts, m.accumulators
        for pc in range(start, self.flow.end[start]):
            self.pc = pc
            step = steps.get(pc) or steps.setdefault(pc, Step(m.context.kernel, self.flow, pc))
            instruction = step.instruction
            if step.may_wait:
                for parked in self.waiting, self.ready:
                    if pc in parked:
                        group = threads.group(group.mask | parked.pop(pc))
            active = group
            if step.guard:
                if doubts.of:
                    doubts.use(instruction.registers[-1:], group)
                active = threads.group(group.mask & step.guard(m.registers))
            if active.size:
                if doubts.of and not doubts.of.keys().isdisjoint(instruction.registers):
                    step.doubt(m, active)
                if accumulators.of and not accumulators.of.keys().isdisjoint(instruction.registers):
                    accumulators.touch(instruction, active)
                if step.run is None:
                    record.instructions += group.warps
                    return self._branch(pc, step, group, active)
                held = step.run(m, active)
                if held is not None and np.count_nonzero(held):
                    _park(self.waiting, pc, held)
                    group = threads.group(group.mask & ~held)
            record.instructions += group.warps
            if group.everyone:  # Arrays that are let go at once are reused while in the cache.
                for name in step.dead:
                    m.registers.pop(name, None)
                    doubts.of.pop(name, None)
            if m.context.random and step.may_stall:
                group = threads.group(self._delay_some(pc + 1, group.mask))
            if not group.size:
                return
        self._go(pc, pc + 1, group.mask)

    def _branch(self, pc: int, step: Step, group: Group, taking: Group) -> None:
        m, targets = self.m, step.instruction.targets
        if taking.size < group.size:
            self._go(pc, pc + 1, group.mask & ~taking.mask)
        if not targets:
            m.threads.retire(taking)
        elif step.index is None:
            self._go(pc, targets[0], taking.mask)
        else:
            index = step.index(m.registers)
            if len(lost := (taking.mask & (index >= len(targets))).nonzero()[0]):
                summary = "a jump goes past the end of its table"
                raise m.fault(Fault.UNDEFINED, summary, lost, "jumped", step.instruction)
            for i in np.unique(taking.pick(index)):
                self._go(pc, targets[i], taking.mask & (index == i))

    def _go(self, source: int, pc: int, mask: np.ndarray) -> None:
        flow, context, place = self.flow, self.m.context, self.ready
        if flow.rank[pc] <= flow.rank[source]:  # Round a loop.
            self.turns[pc] += 1
            weight = max(1, int(np.count_nonzero(mask)) / _TURN_THREADS)
            if self.turns[pc] * weight > TURN_LIMIT * context.options.patience:
                summary = f"a loop has taken {self.turns[pc] - 1:,} turns, and may never end"
                at = flow.polls.get(pc, flow.last_of_loop(pc))
                raise self.m.fault(Fault.DEADLOCK, summary, mask.nonzero()[0], "went round it", at)
            in_vain = pc in flow.polls and self.signals.get(pc) == context.signals
            self.signals[pc] = context.signals
            if in_vain or self.turns[pc] % _TURNS_AWAKE == 0:
                place = self.looping
        place[pc] = place[pc] | mask if pc in place else mask

    def _delay_some(self, pc: int, mask: np.ndarray) -> np.ndarray:
        """With a seed, hold some warps back until the others can go no further. Gives those."""
        random = self.m.context.random
        if random is None:
            return mask
        late = (random.random(len(mask) // WARP) < 0.5).repeat(WARP)
        _park(self.delayed, pc, mask & late)
        return mask & ~late


def _same(now: dict[object, np.ndarray], before: dict[object, np.ndarray]) -> bool:
    return now.keys() == before.keys() and all(
        array is before[key] or np.array_equal(array, before[key]) for key, array in now.items()
    )
