"""Tensor cores: where their operands come from, and who must wait for whom.

The layouts of fragments and the products themselves are in `simulator.values`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from ...faults import Fault
from ...values import from_fragments, mma, to_fragments, wgmma
from ..context import Site
from ..decoding import Decoder, Reader, Run, handles
from ..knowledge import Knowledge
from ..machine import Machine
from ..spaces import RANK_SHIFT
from ..threads import WARP, Group
from .groups import CommitGroups
from .loads import no_effect, only_moves
from .warps import together

WARPGROUP, ROW_BYTES = 128, 16
_MATRICES = "m8n8 x1 x2 x4 trans shared shared::cta b16"


def _by_whole_warps(d: Decoder, action: Callable[[Machine, Group], None]) -> Run:
    """The lanes act as one, so such an instruction is a warp barrier, before and after."""

    def run(m: Machine, group: Group) -> None:
        if group.size != WARP * np.count_nonzero(group.lanes):
            summary = f"`{d.instruction.base}` needs all {WARP} lanes of a warp"
            raise m.fault(Fault.DIVERGENT, summary, group.who, "came to it", d.instruction)
        m.clocks.sync_warps(group)
        action(m, group)
        m.clocks.sync_warps(group)

    return together(None, run)


def _stack(m: Machine, reads: list[Reader], who: np.ndarray | slice) -> np.ndarray:
    return np.array([read(m.registers)[who] for read in reads])


@handles("ldmatrix.sync.aligned", _MATRICES)
def load_matrices(d: Decoder) -> Run:
    """Each of the first 8, 16 or 32 lanes gives the address of one row of 8 numbers."""
    names, writes, address = d.names(0), d.writers(0, "b32"), d.address(1)
    site = d.site(1, "read", ROW_BYTES, d.space)

    def action(m: Machine, group: Group) -> None:
        gives = group.who % WARP < 8 * len(names)
        rows, doubts = m.memory.read(site, group.who[gives], address(m.registers, group)[gives])
        fragments = to_fragments(rows.view(np.uint16).reshape(-1, len(names), 8, 8), d.has("trans"))
        for write, bits in zip(writes, fragments, strict=True):
            write(m.registers, group, group.spread(bits))
        if doubts is not None:
            for name, own in zip(names, doubts.reshape(-1, len(names), 8).max(2).T, strict=True):
                m.doubts.assign(name, group.spread(own.repeat(WARP)), group)

    return _by_whole_warps(d, action)


@handles("stmatrix.sync.aligned", _MATRICES)
def store_matrices(d: Decoder) -> Run:
    address, reads, site = d.address(0), d.readers(1, "b32"), d.site(0, "write", ROW_BYTES, d.space)

    def action(m: Machine, group: Group) -> None:
        gives = group.who % WARP < 8 * len(reads)
        matrices = from_fragments(_stack(m, reads, group.who), d.has("trans"))
        rows = np.ascontiguousarray(matrices).view(np.uint8).reshape(-1, ROW_BYTES)
        m.memory.write(site, group.who[gives], address(m.registers, group)[gives], rows)

    # Doubts are not followed through fragments, so those about values that are only moved are lost.
    d.doubt = lambda m, group: m.doubts.use(() if only_moves(m, d) else d.instruction.reads, group)
    return _by_whole_warps(d, action)


@handles("movmatrix.sync.aligned.trans", "m8n8 b16")
def transpose_matrix(d: Decoder) -> Run:
    (write,), reads = d.writers(0, "b32"), d.readers(1, "b32")

    def action(m: Machine, group: Group) -> None:
        matrices = from_fragments(_stack(m, reads, slice(None)), False)
        write(m.registers, group, to_fragments(matrices, True)[0])

    return _by_whole_warps(d, action)


@handles("mma", None)
def multiply(d: Decoder) -> Run:
    compute, kind = mma(d.instruction.opcode), "b64" if d.has("f64") else "b32"
    writes, operands = d.writers(0, kind), [d.readers(i, kind) for i in (1, 2, 3)]

    def action(m: Machine, group: Group) -> None:
        who = slice(None) if group.size == m.threads.count else group.who
        results = compute(*(_stack(m, reads, who) for reads in operands))
        for write, bits in zip(writes, results, strict=True):
            write(m.registers, group, group.spread(bits))

    # A doubt would spread over whole rows and columns, of which a mask may keep only some.
    def doubt(m: Machine, group: Group) -> None:
        m.doubts.use(d.instruction.reads, group, pardon=Fault.UNINITIALISED)
        for name in d.instruction.writes:
            m.doubts.assign(name, None, group)

    d.doubt = doubt
    return _by_whole_warps(d, action)


class Products(CommitGroups):
    """Those of `wgmma`. Each warpgroup reads shared memory through a channel of its own."""

    def __init__(self, m: Machine) -> None:
        super().__init__(m)
        self.channels: dict[int, int] = defaultdict(m.context.new_channel)


def _finish(m: Machine, who: np.ndarray, channel: int, time: int, due: np.ndarray) -> None:
    m.clocks.acquire(who[due], Knowledge.of_channel(channel, time))
    m.accumulators.finish(who[due], time)


@handles("wgmma.mma_async", None)
def multiply_async(d: Decoder) -> Run:
    """The product is worked out at once, but counts as unfinished until it is waited for."""
    product, site = (
        wgmma(d.instruction.opcode),
        Site(d.instruction, "read", "shared", 16, bulk=True),
    )
    writes, totals = d.writers(0, "b32"), d.readers(0, "b32")
    a_in_registers = isinstance(d.operands[1], tuple)
    a, (b,) = d.readers(1, "b32" if a_in_registers else "b64"), d.readers(2, "b64")
    (use_d,), options = d.readers(3, "pred"), [d.number(i) for i in range(4, len(d.operands))]
    negate_a, negate_b = (scale < 0 for scale in options[:2] or (1, 1))
    transposed_a, transposed_b = map(bool, [0, 0, *options[2:]][-2:])

    def operand(m: Machine, first: int, name: str, descriptor: Reader, flip: bool) -> np.ndarray:
        pieces = product.pieces(int(descriptor(m.registers)[first]), name, flip)
        address = pieces + (m.threads.rank[first] << RANK_SHIFT)
        channel = m.unit(Products).channels[first]
        rows, doubts = m.memory.read(site, np.full(len(pieces), first), address, channel)
        m.doubts.insist(doubts)
        return rows

    def run(m: Machine, group: Group) -> np.ndarray:
        threads, state = m.threads, m.unit(Products)
        starts = (group.mask & (threads.thread % WARPGROUP == 0)).nonzero()[0].tolist()
        starts = [
            first
            for first in starts
            if threads.thread[first] + WARPGROUP <= threads.width
            and group.mask[first : first + WARPGROUP].all()
        ]
        if not starts:
            return group.mask
        registers, mask = _stack(m, totals, slice(None)), np.zeros(threads.count, bool)
        for first in starts:
            members = slice(first, first + WARPGROUP)
            mask[members] = True
            registers[:, members] = product.multiply(
                _stack(m, a, members)
                if a_in_registers
                else operand(m, first, "a", a[0], transposed_a),
                operand(m, first, "b", b, transposed_b),
                registers[:, members],
                use_d=bool(use_d(m.registers)[first]),
                negate_a=negate_a,
                negate_b=negate_b,
                transposed_a=transposed_a,
                transposed_b=transposed_b,
            )
        for first in starts:
            who = threads.index[first : first + WARPGROUP]
            state.start(who, partial(_finish, m, who, state.channels[first], m.context.now))
        everyone = threads.group(threads.alive)  # The others' registers are as they were.
        for write, bits in zip(writes, registers, strict=True):
            write(m.registers, everyone, bits)
        m.accumulators.start(d.instruction, threads.group(mask))
        return group.mask & ~mask

    return run


handles("wgmma.fence", "sync aligned")(no_effect)


@handles("wgmma.commit_group", "sync aligned")
def commit(d: Decoder) -> Run:
    return lambda m, group: m.unit(Products).commit(group)


@handles("wgmma.wait_group", "sync aligned")
def wait(d: Decoder) -> Run:
    return lambda m, group: m.unit(Products).wait(group, d.number(0))
