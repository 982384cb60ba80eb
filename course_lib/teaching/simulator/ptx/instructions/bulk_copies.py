"""Bulk copies, which one thread starts: of a run of bytes, or through TMA of a tensor's box."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...faults import Fault
from ...values import TensorMap, atomic, replace_field, width
from ..access import Access
from ..context import Site
from ..decoding import SCOPES, Decoder, Run, handles
from ..knowledge import Knowledge
from ..machine import BITS, Machine
from ..spaces import RANK_SHIFT
from ..threads import WARP, Group
from .atomics import REDUCTIONS
from .groups import CommitGroups
from .loads import no_effect
from .mbarriers import COMPLETE_TX, Mbarriers, mbarrier_site
from .warps import together

PIECE, MAP_BYTES = 16, 128
_COMMON = f"global shared::cta shared::cluster {COMPLETE_TX} bulk_group L2::cache_hint"
_TYPES = "b32 b64 u32 u64 s32 s64 f16 bf16 f32 f64"
_BOXES = "tile 1d 2d 3d 4d 5d"
_FIELDS = """global_address rank box_dim global_dim global_stride element_stride elemtype
    interleave_layout swizzle_mode fill_mode"""


class BulkGroups:
    """A thread may wait until its copies have read their source, or until they are complete."""

    def __init__(self, m: Machine) -> None:
        self.m, self.groups = m, {"read": CommitGroups(m), "write": CommitGroups(m)}
        self.channels: dict[tuple[int, str], int] = defaultdict(m.context.new_channel)

    def started(self, thread: int) -> None:
        clocks, who = self.m.clocks, np.array([thread])
        for side, groups in self.groups.items():
            done = Knowledge.of_channel(self.channels[thread, side], self.m.context.now)
            groups.start(who, lambda _, done=done: clocks.acquire(who, done))  # type: ignore[misc]


@dataclass
class Transfer:
    """The pieces of one copy. Only those `inside` the tensor have an address in global memory."""

    source: np.ndarray
    target: np.ndarray
    size: int  # Of a piece.
    inside: np.ndarray
    type: str
    tensor: TensorMap | None = None


def _read(m: Machine, site: Site, thread: int, at: np.ndarray, channel: int | None) -> np.ndarray:
    rows, doubts = m.memory.read(site, np.full(len(at), thread), at, channel)
    m.doubts.insist(doubts)
    return rows


def _map_at(m: Machine, d: Decoder, space: str | None, thread: int, address: int) -> bytes:
    site = Site(d.instruction, "read", space, PIECE, bulk=True)
    pieces = address + np.arange(0, MAP_BYTES, PIECE)
    rows = np.empty((len(pieces), PIECE), np.uint8)
    for access in m.memory.locate(site, np.full(len(pieces), thread), pieces):
        rows[access.part] = access.region.take(access.offset, PIECE)
    return rows.tobytes()


def _put_map(m: Machine, site: Site, thread: int, address: int, raw: bytes) -> None:
    pieces = address + np.arange(0, MAP_BYTES, PIECE)
    rows = np.frombuffer(raw, np.uint8).reshape(-1, PIECE)
    m.memory.write(site, np.full(len(pieces), thread), pieces, rows)


def _run_of_bytes(m: Machine, d: Decoder, thread: int, source: int, target: int) -> Transfer:
    size = int(d.readers(2, "u32")[0](m.registers)[thread])
    if size % PIECE or size > m.spaces.shared_end:
        kind = Fault.MISALIGNED if size % PIECE else Fault.OUT_OF_BOUNDS
        summary = f"a bulk copy of {size:,} bytes"
        advice = f"Its size must be a multiple of {PIECE}, and fit in shared memory."
        raise m.fault(kind, summary, np.array([thread]), "started it", d.instruction, advice)
    steps = np.arange(0, size, PIECE)
    return Transfer(source + steps, target + steps, PIECE, steps >= 0, d.which(_TYPES))


def _box(m: Machine, d: Decoder, thread: int, source: int, target: int) -> Transfer:
    storing = d.space == "global"
    descriptor, tile = (target, source) if storing else (source, target)
    if tile % 128:
        summary = "TMA needs a tile that starts on a multiple of 128 bytes of shared memory"
        raise m.fault(Fault.MISALIGNED, summary, np.array([thread]), "gave it one", d.instruction)
    tensor = TensorMap.from_bytes(_map_at(m, d, None, thread, descriptor))
    readers = d.readers(0 if storing else 1, "s32")[1:]
    corner = tuple(int(read(m.registers).view(np.int32)[thread]) for read in readers)
    far, inside, near = tensor.box(corner, tile, storing)
    size, each = tensor.itemsize, PIECE // tensor.itemsize
    if (inside[::each] == inside[each - 1 :: each]).all() and not (far[::each] % PIECE).any():
        far, inside, near, size = far[::each], inside[::each], near[::each], PIECE
    return Transfer(*((near, far) if storing else (far, near)), size, inside, tensor.type, tensor)


def _fetch(m: Machine, d: Decoder, thread: int, move: Transfer, channel: int | None) -> np.ndarray:
    """The bytes that a copy delivers, with the tensor's filling for what lies outside it."""
    space, tensor = d.spaces[1], move.tensor
    word = move.size if space == "global" else 0  # Only part of a tile may have been worked out.
    pointer = "" if tensor else d.names(1)[0]  # A map may lie in another tensor than its own.
    site = Site(d.instruction, "read", space, move.size, pointer, word, bulk=True)
    rows = np.zeros((len(move.source), move.size), np.uint8)
    if move.inside.any():
        rows[move.inside] = _read(m, site, thread, move.source[move.inside], channel)
    if tensor and space == "global":
        elements = rows.view(BITS[8 * tensor.itemsize])
        elements[...] = tensor.loaded(elements)
        elements[~move.inside] = tensor.fill
    return rows


def _deliver(
    m: Machine,
    d: Decoder,
    thread: int,
    move: Transfer,
    at: np.ndarray,
    rows: np.ndarray,
    channel: int,
) -> None:
    name, who = d.which(REDUCTIONS), np.full(len(at), thread)
    kind, pointer = "atomic" if name else "write", "" if move.tensor else d.names(0)[0]
    site = Site(d.instruction, kind, d.space, move.size, pointer, strong=bool(name), bulk=True)

    def change(access: Access, old: np.ndarray) -> np.ndarray:
        bits, logical = BITS[width(move.type)], name in ("and", "or", "xor")
        combine = atomic(name, f"b{width(move.type)}" if logical else move.type, "global")
        new = combine(old.view(bits).ravel(), rows[access.part].view(bits).ravel())
        return new.view(np.uint8).reshape(old.shape)

    if len(at) and name:
        m.memory.update(site, who, at, change, channel)
    elif len(at):
        m.memory.write(site, who, at, rows, channel)


@handles("cp.async.bulk", f"{_COMMON} multicast::cluster")
@handles("cp.async.bulk.tensor", f"{_COMMON} multicast::cluster {_BOXES}")
@handles("cp.reduce.async.bulk", f"{_COMMON} {REDUCTIONS} {_TYPES} noftz")
@handles("cp.reduce.async.bulk.tensor", f"{_COMMON} {REDUCTIONS} {_BOXES}")
def bulk_copy(d: Decoder) -> Run:
    plan: Callable[..., Transfer] = _box if d.has("tensor") else _run_of_bytes
    target, source, after = d.address(0), d.address(1), 2 if d.has("tensor") else 3

    def to_global(m: Machine, thread: int, move: Transfer) -> None:
        state = m.unit(BulkGroups)
        rows = _fetch(m, d, thread, move, state.channels[thread, "read"])[move.inside]
        _deliver(
            m, d, thread, move, move.target[move.inside], rows, state.channels[thread, "write"]
        )
        state.started(thread)

    def to_shared(m: Machine, thread: int, move: Transfer, counter: np.ndarray) -> None:
        who, rows = np.array([thread]), _fetch(m, d, thread, move, None)
        shifts = [0]
        if d.has("multicast::cluster"):  # The same places, in each block that the mask names.
            mask = int(d.readers(after + 1, "u16")[0](m.registers)[thread])
            ranks = [rank for rank in range(mask.bit_length()) if mask >> rank & 1]
            shifts = [rank - (int(counter[0]) >> RANK_SHIFT) << RANK_SHIFT for rank in ranks]
        for shift in shifts:
            ((barrier, _),) = m.unit(Mbarriers).find(
                mbarrier_site(d, d.space), who, counter + shift
            )
            _deliver(m, d, thread, move, move.target + shift, rows, barrier.channel)
            barrier.update(who, d.instruction, 0, -rows.size, m.clocks.release(who))

    def run(m: Machine, group: Group) -> None:
        sources, targets = source(m.registers, group).tolist(), target(m.registers, group).tolist()
        operands = [group.pick(m.registers[name]).tolist() for name in d.instruction.reads]
        stores = set()
        for i, thread in enumerate(group.who.tolist()):
            if d.space == "global" and not d.has("reduce"):
                # A whole warp may ask for one and the same store. Doing it once is enough.
                store = thread // WARP, *(values[i] for values in operands)
                if store in stores:
                    continue
                stores.add(store)
            move = plan(m, d, thread, sources[i], targets[i])
            if d.space == "global":
                to_global(m, thread, move)
            else:
                to_shared(m, thread, move, d.address(after)(m.registers, group)[i : i + 1])

    return run


handles("cp.async.bulk.prefetch", "L2 global L2::cache_hint")(no_effect)
handles("cp.async.bulk.prefetch.tensor", f"L2 global L2::cache_hint {_BOXES}")(no_effect)


@handles("cp.async.bulk.commit_group")
@handles("cp.async.bulk.wait_group", "read")
def commit_or_wait(d: Decoder) -> Run:
    def run(m: Machine, group: Group) -> None:
        for side, groups in m.unit(BulkGroups).groups.items():
            if d.has("commit_group"):
                groups.commit(group)
            elif side == "read" or not d.has("read"):
                groups.wait(group, d.number(0))

    return run


@handles("tensormap.replace", f"tile global shared::cta b1024 b32 b64 {_FIELDS}")
def replace_in_map(d: Decoder) -> Run:
    address, (value,) = d.address(0), d.readers(-1, d.type)
    dimension = d.number(1) if len(d.operands) == 3 else 0
    site = d.site(0, "write", PIECE, d.space, bulk=True)

    def run(m: Machine, group: Group) -> None:
        for thread, at in zip(group.who, address(m.registers, group), strict=True):
            raw, new = _map_at(m, d, d.space, thread, at), int(value(m.registers)[thread])
            _put_map(m, site, thread, at, replace_field(raw, d.which(_FIELDS), new, dimension))

    return run


@handles(
    "tensormap.cp_fenceproxy",
    f"global shared::cta tensormap::generic release sync aligned {SCOPES}",
)
def publish_map(d: Decoder) -> Run:
    """A warp copies a tensor map from shared to global memory."""
    target, source, site = (
        d.address(0),
        d.address(1),
        d.site(0, "write", PIECE, "global", bulk=True),
    )

    def action(m: Machine, group: Group) -> None:
        places = zip(group.who, source(m.registers, group), target(m.registers, group), strict=True)
        for thread, near, far in list(places)[::WARP]:
            _put_map(m, site, thread, far, _map_at(m, d, "shared", thread, near))

    return together(None, action)
