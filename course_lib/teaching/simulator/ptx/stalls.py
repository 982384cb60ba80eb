"""Why the threads of a batch can go no further."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..faults import Fault, KernelFault
from .flow import Flow
from .instructions.mbarriers import Mbarriers
from .kernel import Instruction
from .machine import Machine
from .threads import WARP, lane_masks

_NAMES = {"shfl": "shuffle", "redux": "warp reduction", "elect": "warp election"}


def _name(instruction: Instruction) -> str:
    if instruction.base in ("bar", "barrier"):
        scopes = [word for word in instruction.modifiers if word in ("warp", "cluster")]
        return " ".join([*scopes, "barrier"])
    return _NAMES.get(instruction.base, instruction.base)


def explain_stall(
    m: Machine, flow: Flow, waiting: Mapping[int, np.ndarray], looping: Mapping[int, np.ndarray]
) -> KernelFault:
    """`waiting` has the threads at each instruction, and `looping` those asleep in each loop."""
    threads, party = m.threads, m.context.party
    # Threads that wait for a whole cluster are only held up by the others.
    causes = [mask for pc, mask in waiting.items() if _name(flow.code[pc]) != "cluster barrier"]
    stuck = np.logical_or.reduce([*causes, *looping.values()] or list(waiting.values()))
    block = int(threads.block[stuck].min())
    ours = threads.block == block
    places = {flow.code[pc]: mask & ours for pc, mask in sorted(waiting.items())}
    places = {at: mask for at, mask in places.items() if mask.any()}
    loops = {pc: mask & ours for pc, mask in sorted(looping.items()) if (mask & ours).any()}
    parties = [
        party(threads.agent[mask], f"came to a {_name(at)}", at) for at, mask in places.items()
    ]
    names = {_name(at) for at in places}

    if not loops and len(names) == 1 and "cluster barrier" not in names:
        (name,) = names
        came = np.logical_or.reduce(list(places.values()))
        needed = ours if name in ("barrier", "wgmma") else (lane_masks(came) != 0).repeat(WARP)
        if (gone := needed & threads.exists & ~threads.alive).any():
            parties.append(party(threads.agent[gone], "ended without coming", None))
        if gone.any() or len(places) > 1:
            summary = f"only some threads reach a {name}"
            if not gone.any():
                summary = f"threads wait at different calls of a {name}"
            advice = "All the threads that it waits for must come to it, by the same call."
            return KernelFault(Fault.DIVERGENT, summary, parties, advice)

    summary = "threads wait for each other at different places"
    advice = ""
    if len(places) == 1 and not loops:
        summary = f"a {names.pop()} waits for threads that never come"
    for pc, mask in loops.items():
        asks = flow.polls.get(pc)
        action, summary = "went round this loop", "a loop repeats with nothing changing"
        if asks and asks.base == "mbarrier" and block in m.unit(Mbarriers).refused:
            lacks = m.unit(Mbarriers).refused[block].shortfall()
            action, summary = "waited for it", f"an mbarrier's phase never ends: it lacks {lacks}"
        elif asks:
            advice = "Nothing that is running will change what it waits for."
        parties.append(party(threads.agent[mask], action, asks or flow.last_of_loop(pc)))
    return KernelFault(Fault.DEADLOCK, summary, parties, advice)
