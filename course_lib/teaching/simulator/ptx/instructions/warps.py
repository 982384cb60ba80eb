"""What the lanes of a warp do together: shuffles, votes and reductions."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...values import width
from ..decoding import Decoder, Reader, Run, handles
from ..machine import Machine
from ..threads import WARP, Group, lane_masks, split_by

ALL_LANES = 0xFFFFFFFF
_REDUCTIONS = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def together(members: Reader | None, action: Callable[[Machine, Group], None]) -> Run:
    """Run `action` for the threads whose partners have all come: `members`, or the whole warp."""

    def run(m: Machine, group: Group) -> np.ndarray | None:
        waiting = None
        absent = (m.threads.lanes & ~group.lanes) * (group.lanes != 0)
        if np.count_nonzero(absent):
            wanted = members(m.registers) if members else ALL_LANES
            waiting = group.mask & (absent.repeat(WARP) & wanted != 0)
            group = m.threads.group(group.mask & ~waiting)
        if group.size:
            action(m, group)
            m.clocks.meet(group)
        return waiting

    return run


def _each_lane(mask: np.ndarray) -> np.ndarray:
    return lane_masks(mask).repeat(WARP)


@handles("bar.warp.sync")
def warp_barrier(d: Decoder) -> Run:
    (members,) = d.readers(0, "b32")

    def action(m: Machine, group: Group) -> None:
        lanes = m.threads.lanes.repeat(WARP)
        partners = members(m.registers) & lanes
        some = (group.mask & (partners != lanes)).nonzero()[0]
        for _, part in split_by(some // WARP << 32 | partners[some]):
            m.clocks.acquire(some[part], m.clocks.release(some[part]))
        m.clocks.sync_warps(m.threads.group(group.mask & (partners == lanes)))

    return together(members, action)


@handles("shfl.sync", "up down bfly idx b32")
def shuffle(d: Decoder) -> Run:
    mode, (result, *flag) = d.which("up down bfly idx"), d.names(0)
    write, tell = d.writer(result, "b32"), [d.writer(name, "pred") for name in flag]
    value, operand, limits, members = (d.reader(source, "b32") for source in d.operands[1:])
    d.doubt = lambda m, group: None

    def action(m: Machine, group: Group) -> None:
        lane = m.registers["%laneid", 32].view(np.int32)
        step, packed = operand(m.registers).view(np.int32) & 31, limits(m.registers).view(np.int32)
        fixed = packed >> 8 & 31  # The bits of a lane's number that name its segment of the warp.
        edge = lane & fixed | packed & 31 & ~fixed
        if mode == "idx":
            source = lane & fixed | step & ~fixed
        else:
            source = lane - step if mode == "up" else lane + step if mode == "down" else lane ^ step
        valid = source >= edge if mode == "up" else source <= edge
        giver = m.threads.index + (source - lane) * valid
        write(m.registers, group, value(m.registers)[giver])
        for write_flag in tell:
            write_flag(m.registers, group, valid)
        if m.doubts.of:
            m.doubts.use(d.names(2), group)
            doubts = m.doubts.among(d.names(1))
            m.doubts.assign(result, None if doubts is None else doubts[giver], group)

    return together(members, action)


@handles("vote.sync", "ballot any all uni b32 pred")
def vote(d: Decoder) -> Run:
    mode, (write,) = d.which("ballot any all uni"), d.writers(0, d.type)
    (choice,), (members,) = d.readers(1, "pred"), d.readers(2, "b32")

    def action(m: Machine, group: Group) -> None:
        voters = group.lanes.repeat(WARP) & members(m.registers)
        result = ayes = _each_lane(choice(m.registers)) & voters
        if mode != "ballot":
            some, every = ayes != 0, ayes == voters
            result = {"any": some, "all": every, "uni": every | ~some}[mode]
        write(m.registers, group, result)

    return together(members, action)


@handles("redux.sync", f"{' '.join(_REDUCTIONS)} u32 s32 b32")
def reduce(d: Decoder) -> Run:
    name, (write,) = d.which(_REDUCTIONS), d.writers(0, d.type)
    (value,), (members,) = d.readers(1, d.type), d.readers(2, "b32")
    numbers = np.dtype(np.int32 if d.type == "s32" else np.uint32)
    neutral = {"min": np.iinfo(numbers).max, "max": np.iinfo(numbers).min, "and": ALL_LANES}

    def action(m: Machine, group: Group) -> None:
        values, teams = value(m.registers).view(numbers), members(m.registers)
        for team, _ in split_by(group.pick(teams)):
            part = m.threads.group(group.mask & (teams == team))
            terms = np.where(part.mask, values, neutral.get(name, 0)).reshape(-1, WARP)
            total = _REDUCTIONS[name].reduce(terms, axis=1, dtype=numbers)
            write(m.registers, part, total.view(np.uint32).repeat(WARP))

    return together(members, action)


@handles("match.sync", "any all b32 b64")
def match(d: Decoder) -> Run:
    result, *flag = d.names(0)
    write, tell = d.writer(result, "b32"), [d.writer(name, "pred") for name in flag]
    (value,), (members,) = d.readers(1, f"b{width(d.type)}"), d.readers(2, "b32")

    def action(m: Machine, group: Group) -> None:
        values = value(m.registers).reshape(-1, WARP)
        voters = group.lanes.repeat(WARP) & members(m.registers)
        alike = lane_masks((values[:, :, None] == values[:, None, :]).ravel()) & voters
        write(m.registers, group, alike * (alike == voters) if d.has("all") else alike)
        for write_flag in tell:
            write_flag(m.registers, group, alike == voters)

    return together(members, action)


@handles("elect.sync")
def elect(d: Decoder) -> Run:
    """The lowest lane is chosen. It then acts for the warp, so this counts as a warp barrier."""
    (number, flag), (members,) = d.names(0), d.readers(1, "b32")
    write, tell = d.writer(number, "u32"), d.writer(flag, "pred")

    def action(m: Machine, group: Group) -> None:
        voters = group.lanes.repeat(WARP) & members(m.registers)
        leader = np.bitwise_count(~voters & voters - 1).astype(np.uint32)
        write(m.registers, group, leader)
        tell(m.registers, group, leader == m.threads.lane)
        m.clocks.sync_warps(m.threads.group(group.mask & (voters == m.threads.lanes.repeat(WARP))))

    return together(members, action)


@handles("activemask", "b32")
def active_mask(d: Decoder) -> Run:
    (write,) = d.writers(0, "b32")
    return lambda m, group: write(m.registers, group, group.lanes.repeat(WARP))
