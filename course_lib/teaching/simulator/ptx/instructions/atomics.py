"""Atomics. The threads of one instruction that meet at an address take turns."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...values import atomic, width
from ..access import Access
from ..decoding import SCOPES, Decoder, Run, handles
from ..machine import BITS, Machine
from ..threads import Group, split_by
from .fences import pass_on_knowledge

REDUCTIONS = "add min max inc dec and or xor"
OPERATIONS = f"{REDUCTIONS} exch cas"
TYPES = "b16 b32 b64 u32 u64 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64"


def take_turns(
    combine: Callable[..., np.ndarray],
    offset: np.ndarray,
    old: np.ndarray,
    operands: list[np.ndarray],
    associative: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """What each access finds at its address, in the order given, and what is left there at last."""
    order = np.argsort(offset, kind="stable")
    ordered, old, operands = offset[order], old[order], [bits[order] for bits in operands]
    turn = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    if associative:  # A scan of the operands takes log n steps, where turns would take n.
        total, step = operands[0], 1
        while len(later := (turn >= step).nonzero()[0]):
            total[later] = combine(total[later - step], total[later])
            step *= 2
        after = combine(old, total)
    else:
        after = old.copy()
        for number, part in split_by(turn):
            found = after[part - 1] if number else old[part]
            after[part] = combine(found, *(bits[part] for bits in operands))
    found, left = np.empty_like(old), np.empty_like(old)
    found[order] = np.where(turn == 0, old, np.roll(after, 1))
    left[order] = after[np.searchsorted(ordered, ordered, "right") - 1]
    return found, left


@handles(
    "atom red",
    f"""global shared shared::cta shared::cluster relaxed acquire release acq_rel {SCOPES}
    {OPERATIONS} {TYPES} noftz v2 v4 v8 L2::cache_hint""",
)
def read_modify_write(d: Decoder) -> Run:
    name, kind, at = d.which(OPERATIONS), d.which(TYPES), int(d.instruction.base == "atom")
    bits, associative = BITS[width(kind)], "f" not in kind and name not in ("cas", "inc", "dec")
    combine = {space: atomic(name, kind, space) for space in ("global", "shared")}
    address, writes = d.address(at), d.writers(0, kind) if at else []
    # For each element of a vector, its operands: one, or two for `cas`.
    sources = [d.readers(at + 1 + i, kind) for i in range(1 + (name == "cas"))]
    elements = list(zip(*sources, strict=True))
    word = 0 if name == "exch" else bits.itemsize
    site = d.site(at, "atomic", bits.itemsize * len(elements), d.space, word, strong=True)

    def run(m: Machine, group: Group) -> None:
        who, where, random = group.who, address(m.registers, group), m.context.random
        if random is not None:
            order = random.permutation(len(who))
            who, where = who[order], where[order]
        found = np.zeros((len(elements), m.threads.count), bits)

        def change(access: Access, rows: np.ndarray) -> np.ndarray:
            function = combine.get(access.extent.space, combine["global"])
            values = rows.view(bits)
            for i, reads in enumerate(elements):
                operands = [read(m.registers)[access.who] for read in reads]
                found[i, access.who], values[:, i] = take_turns(
                    function, access.offset, values[:, i], operands, associative
                )
            return rows

        for access in m.memory.update(site, who, where, change):
            pass_on_knowledge(m, d, access)
        for write, old in zip(writes, found, strict=False):
            write(m.registers, group, old)

    return run
