"""What can be told about a kernel's branches before it runs.

The scheduler always runs the threads that are furthest behind, which brings the two sides of a
branch together again. The compiler may lay its basic blocks out in any order, so "behind" is
worked out here: a block comes after all that lead to it, and after the whole of a loop that does.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate, pairwise

from .kernel import Instruction, Kernel

ENDS = frozenset({"bra", "brx", "ret", "exit"})
# A thread may have to stay at one of these until others have come.
MAY_WAIT = frozenset(
    {"bar", "barrier", "shfl", "vote", "redux", "match", "elect"}
    | {"ldmatrix", "stmatrix", "movmatrix", "mma", "wgmma", "tensormap"}
)
_SEES_OTHERS = frozenset({"volatile", "relaxed", "acquire", "try_wait", "test_wait"})


def _polls(instruction: Instruction) -> bool:
    """Whether it can see another thread's signal."""
    if instruction.base in ("ld", "mbarrier"):
        return not _SEES_OTHERS.isdisjoint(instruction.modifiers)
    return instruction.base == "atom"


class Flow:
    """The basic blocks of a kernel, each known by the number of its first instruction."""

    def __init__(self, kernel: Kernel) -> None:
        code = self.code = kernel.code
        starts = {0, len(code)}
        for pc, instruction in enumerate(code):
            if instruction.base in ENDS:
                starts.update((pc + 1, *instruction.targets))
        self.blocks = {start: range(start, end) for start, end in pairwise(sorted(starts))}
        self.end = [block.stop for block in self.blocks.values() for _ in block]

        order = self._reverse_postorder()
        loops = self._loops(order)
        around: dict[int, list[int]] = {start: [] for start in order}
        for head in sorted(loops, key=order.__getitem__):
            for start in loops[head]:
                around[start].append(head)
        ranked = sorted(order, key=lambda start: [order[b] for b in (*around[start], start)])
        self.rank = {pc: i for i, pc in enumerate(pc for b in ranked for pc in self.blocks[b])}

        # The first instruction of each loop that may be waiting for a signal, and what it asks.
        self.polls: dict[int, Instruction] = {}
        for start, heads in around.items():
            asks = [code[pc] for pc in self.blocks[start] if heads and _polls(code[pc])]
            if asks:
                self.polls[heads[-1]] = asks[0]
        self.temporaries, self.dead = self._lifetimes()

    def last_of_loop(self, head: int) -> Instruction:
        """The last branch, if there is one, of those that lead to a loop's first instruction."""
        branches = [instruction for instruction in self.code if head in instruction.targets]
        return branches[-1] if branches else self.code[head]

    def _next(self, start: int) -> tuple[int, ...]:
        end = self.blocks[start].stop
        last = self.code[end - 1]
        return last.targets + ((end,) if last.base not in ENDS or last.guard else ())

    def _reverse_postorder(self) -> dict[int, int]:
        finished, seen, path = [], {0}, [(0, iter(self._next(0)))]
        while path:
            following = next((start for start in path[-1][1] if start not in seen), None)
            if following is None:
                finished.append(path.pop()[0])
            else:
                seen.add(following)
                path.append((following, iter(self._next(following))))
        return {start: i for i, start in enumerate(reversed(finished))}

    def _loops(self, order: dict[int, int]) -> dict[int, set[int]]:
        """For each block that a branch goes back to, the blocks on the way round."""
        before: dict[int, list[int]] = {start: [] for start in order}
        for start in order:
            for following in self._next(start):
                before[following].append(start)
        loops = {}
        for head in order:
            if todo := [start for start in before[head] if order[start] >= order[head]]:
                body = loops[head] = {head}
                while todo:
                    start = todo.pop()
                    if start not in body and order[start] > order[head]:
                        body.add(start)
                        todo += before[start]
        return loops

    def _lifetimes(self) -> tuple[set[str], dict[int, list[str]]]:
        """Which registers are temporaries, and which are dead after each instruction.

        Both are about registers that live within one basic block. A temporary also spans no
        instruction where threads may wait. It does no harm to write one for idle threads too,
        which saves most of the masking.
        """
        first: dict[str, int] = {}
        last: dict[str, int] = {}
        for pc, instruction in enumerate(self.code):
            for name in instruction.registers:
                first.setdefault(name, pc)
                last[name] = pc
        waits = [0, *accumulate(instruction.base in MAY_WAIT for instruction in self.code)]
        temporaries, dead = set(), defaultdict(list)
        for name, pc in first.items():
            made = self.code[pc]
            if last[name] < self.end[pc] and not made.guard and name not in made.reads:
                dead[last[name]].append(name)
                if waits[pc] == waits[last[name] + 1]:
                    temporaries.add(name)
        return temporaries, dead
