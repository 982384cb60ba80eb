"""Fences, and what strong accesses tell one thread of another.

A strong write leaves what its thread knows at the address, for a strong read to pick up. A relaxed
write leaves only what came before a fence, and a relaxed read counts only after one. With the
scope `.cta`, what is left in global memory is for the writer's own block alone.
"""

from __future__ import annotations

import numpy as np

from ..access import Access
from ..decoding import SCOPES, Decoder, Run, handles
from ..knowledge import Knowledge
from ..machine import Machine
from ..threads import Group, split_by

RESTRICTED = "sync_restrict::shared::cta sync_restrict::shared::cluster"
# Beyond these, a strong access is taken to publish to a whole tensor, which may hide a race.
_MOST_THREADS, _MOST_ADDRESSES = 256, 64


@handles("membar", "cta gl sys")
@handles("fence", f"sc acq_rel acquire release {SCOPES} {RESTRICTED}")
def fence(d: Decoder) -> Run:
    acquires, releases, wide = not d.has("release"), not d.has("acquire"), not d.has("cta")
    return lambda m, group: m.clocks.pass_fence(group, acquires, releases, wide)


@handles(
    "fence.proxy",
    f"""alias async async::generic tensormap::generic acquire release {SCOPES}
    global shared::cta shared::cluster {RESTRICTED}""",
)
def proxy_fence(d: Decoder) -> Run:
    """It lets TMA and `wgmma` see what threads have stored in shared memory so far."""
    for_shared = d.which("async async::generic") and not d.has("global")

    def run(m: Machine, group: Group) -> None:
        if for_shared:
            m.memory.proxy_fenced[m.threads.slot[group.who]] = m.context.now

    d.doubt = lambda m, group: None
    return run


class WithinBlocks(dict[int, Knowledge]):
    """What each block has published in global memory to itself."""

    def __init__(self, m: Machine) -> None:
        super().__init__()


def pass_on_knowledge(m: Machine, d: Decoder, access: Access) -> None:
    clocks, released, who = m.clocks, access.region.released, access.who
    releases, acquires = (bool(d.which([order, "acq_rel"])) for order in ("release", "acquire"))
    writes = access.site.kind != "read" and (releases or bool(clocks.fence.any()))
    reads, wide = d.instruction.base in ("ld", "atom"), access.extent.space == "global"

    own = m.unit(WithinBlocks)
    narrow = writes and (d.has("cta") or (not releases and clocks.fenced_narrowly(who)))
    if wide and (narrow or (reads and own)):
        for block, part in split_by(m.threads.block[who]):
            if narrow:
                news = clocks.release(who[part], not releases)
                own[block] = Knowledge.after(own.get(block), [news])
            if reads:
                clocks.acquire(who[part], own.get(block), not acquires)
    writes &= not (wide and d.has("cta"))
    if not writes and not (reads and released):
        return

    turns: list[tuple[int | None, np.ndarray]]
    if reads and writes and len(who) <= _MOST_THREADS:
        turns = [(offset, who[i : i + 1]) for i, offset in enumerate(access.offset.tolist())]
    elif len(np.unique(access.offset)) <= _MOST_ADDRESSES:
        turns = [(offset, who[part]) for offset, part in split_by(access.offset)]
    else:
        turns = [(None, who)]
    for offset, some in turns:
        if writes and (news := clocks.release(some, not releases, wide)):
            released[offset] = Knowledge.after(released.get(offset), [news])
        keys = list(released) if offset is None else [offset, None]
        if reads and (found := [released[key] for key in keys if key in released]):
            clocks.acquire(some, Knowledge(found), not acquires)
