"""Loads and stores, and the instructions that only prepare for them."""

from __future__ import annotations

import numpy as np

from ...values import width
from ..decoding import ORDERS, SCOPES, SPACES, Decoder, Run, as_rows, handles
from ..kernel import Address
from ..machine import BITS, Machine
from ..threads import Group
from .fences import pass_on_knowledge

TYPES = "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64"
# Caches change no value, so hints to them are accepted and ignored.
FETCH_HINTS = "L2::64B L2::128B L2::256B L2::cache_hint"
_MODIFIERS = f"""weak volatile relaxed {SCOPES} {TYPES} v2 v4 cg cs L2::cache_hint L1::no_allocate
    L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last"""
_WRITABLE = "global shared shared::cta shared::cluster local param param::func"


def is_strong(d: Decoder) -> bool:
    return d.which(ORDERS, "weak") != "weak"


@handles("ld ldu", f"{SPACES} {_MODIFIERS} acquire ca lu cv nc {FETCH_HINTS}")
def load(d: Decoder) -> Run:
    names, writes, word = d.names(0), d.writers(0, d.type), width(d.type) // 8
    place = d.operands[1]
    if isinstance(place, Address) and any(place.base == p.name for p in d.kernel.parameters):

        def load_parameter(m: Machine, group: Group) -> None:
            content = m.spaces.parameters[place.base]
            for i, write in enumerate(writes):
                value = int.from_bytes(content[place.offset + i * word :][:word], "little")
                write(m.registers, group, m.registers[value, 8 * word])

        return load_parameter

    address = d.address(1)
    site = d.site(1, "read", word * len(names), d.space, word, is_strong(d))
    picks_a_parameter = d.space == "param" and site.pointer in d.kernel.widths

    def run(m: Machine, group: Group) -> None:
        where = address(m.registers, group)
        where = m.spaces.parameter_address(where) if picks_a_parameter else where
        rows, doubts = m.memory.read(site, group.who, where)
        for write, bits in zip(writes, rows.view(BITS[8 * word]).T, strict=True):
            write(m.registers, group, group.spread(bits))
        if doubts is not None:
            for name, own in zip(names, doubts.T, strict=True):
                m.doubts.assign(name, group.spread(own), group)
        if site.strong:
            for access in m.memory.locate(site, group.who, where):
                pass_on_knowledge(m, d, access)

    return run


@handles("st", f"{_WRITABLE} {_MODIFIERS} release wb wt")
def store(d: Decoder) -> Run:
    address, reads = d.address(0), d.readers(1, d.type)
    names, word = d.names(1), width(d.type) // 8
    site = d.site(0, "write", word * len(reads), d.space, strong=is_strong(d))

    def run(m: Machine, group: Group) -> None:
        rows = as_rows([group.pick(read(m.registers)) for read in reads])
        for access in m.memory.write(site, group.who, address(m.registers, group), rows):
            if site.strong:
                pass_on_knowledge(m, d, access)
            if m.doubts.of and only_moves(m, d) and m.doubts.among(names) is not None:
                each = [m.doubts.of.get(name, m.registers[0, 64].view(np.int64)) for name in names]
                doubts = np.stack([own[access.who] for own in each], axis=1)
                access.region.put_doubts(access.offset, doubts.repeat(word, axis=1))

    def doubt(m: Machine, group: Group) -> None:
        m.doubts.use(d.names(0) if only_moves(m, d) else d.instruction.reads, group)

    d.doubt = doubt
    return run


def only_moves(m: Machine, d: Decoder) -> bool:
    """Triton stores to shared memory to hand values to other threads, which is not to use them."""
    return m.context.launch.replicated and d.space == "shared"


@handles("griddepcontrol.wait")
def wait_for_earlier_launch(d: Decoder) -> Run:
    def run(m: Machine, group: Group) -> None:
        m.memory.early[m.threads.slot[group.who]] = False

    return run


@handles("griddepcontrol.launch_dependents")
@handles("nanosleep", "u32")
@handles("setmaxnreg", "inc dec sync aligned u32")
@handles(
    "prefetch prefetchu",
    """global local const param tensormap
    L1 L2 L2::evict_normal L2::evict_last""",
)
@handles("fence.mbarrier_init", "release cluster")
def no_effect(d: Decoder) -> Run:
    """These bear only on speed, or on kinds of order that the machine takes for granted."""
    d.doubt = lambda m, group: None
    return lambda m, group: None


@handles(
    "createpolicy",
    "fractional L2::evict_normal L2::evict_unchanged L2::evict_first L2::evict_last b64",
)
def create_cache_policy(d: Decoder) -> Run:
    (write,) = d.writers(0, "b64")
    return lambda m, group: write(m.registers, group, m.registers[0, 64])
