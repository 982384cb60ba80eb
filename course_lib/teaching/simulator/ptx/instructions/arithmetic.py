"""Instructions from registers to registers. What they compute is in `simulator.values`."""

from __future__ import annotations

import numpy as np

from ...faults import Fault, KernelFault, NotModelled
from ...values import operation, width
from ..decoding import Decoder, Reader, Run, as_rows, handles
from ..kernel import CARRY
from ..machine import BITS, Machine
from ..spaces import RANK_SHIFT, WINDOW_SHIFT, WINDOWS
from ..threads import Group


def arithmetic(d: Decoder) -> Run:
    """Any instruction that no other family handles. `operation` refuses what it does not know."""
    sources = [name for i in range(1, len(d.operands)) for name in d.names(i)]
    takes, gives, compute = operation(d.instruction.opcode, len(sources))
    results = [*d.names(0), CARRY] if d.has("cc") else d.names(0)
    reads = [d.reader(name, kind) for name, kind in zip([*sources, CARRY], takes, strict=False)]
    writes = [d.writer(name, kind) for name, kind in zip(results, gives, strict=False)]
    _pass_doubts_on(d, reads)

    def run(m: Machine, group: Group) -> None:
        registers = m.registers
        found = compute(*[read(registers) for read in reads])
        if len(gives) == 1:
            writes[0](registers, group, found)
        else:
            for write, bits in zip(writes, found, strict=False):
                write(registers, group, bits)

    if d.instruction.base not in ("div", "rem") or d.type[0] == "f":
        return run

    def divide(m: Machine, group: Group) -> None:
        by_zero = (reads[1](m.registers) == 0) & group.mask
        run(m, group)

        def explain(thread: int) -> KernelFault:
            summary, who = "an integer is divided by zero", np.array([thread])
            return m.fault(Fault.UNDEFINED, summary, who, "divided", d.instruction)

        if by_zero.any():
            doubts = np.maximum(m.doubts.cast(by_zero, explain), m.doubts.of.get(results[0], 0))
            m.doubts.assign(results[0], doubts, group)

    return divide


def _pass_doubts_on(d: Decoder, reads: list[Reader]) -> None:
    """A result is as doubtful as the operands that decide it."""
    instruction, base = d.instruction, d.instruction.base

    def doubt(m: Machine, group: Group) -> None:
        doubts = m.doubts.among(instruction.reads)
        if doubts is not None and base in ("selp", "and", "or"):
            each = [m.doubts.of.get(d.names(i + 1)[0], 0) for i in range(len(reads))]
            bits = [read(m.registers) for read in reads]
            if base == "selp":
                doubts = np.maximum(np.where(bits[2], each[0], each[1]), each[2])
            else:
                for operand, own in zip(bits, each, strict=True):
                    settles = (operand if base == "and" else ~operand) == 0
                    doubts = np.where(settles & (own == 0), 0, doubts)
        for name in instruction.writes:
            m.doubts.assign(name, doubts, group)

    d.doubt = doubt


@handles("mov", "pred b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64")
def move(d: Decoder) -> Run:
    """A copy, which may pack several registers into one, or unpack one into several."""
    _pass_doubts_on(d, [])
    results, sources = (len(d.names(i)) for i in (0, 1))
    if results == sources == 1:
        (write,), (read,) = d.writers(0, d.type), d.readers(1, d.type)
        return lambda m, group: write(m.registers, group, read(m.registers))
    piece = width(d.type) // results
    writes, reads = d.writers(0, f"b{piece}"), d.readers(1, f"b{width(d.type) // sources}")

    def run(m: Machine, group: Group) -> None:
        pieces = as_rows([read(m.registers) for read in reads]).view(BITS[piece])
        for write, bits in zip(writes, pieces.T, strict=True):
            write(m.registers, group, np.ascontiguousarray(bits))

    return run


def _window(d: Decoder) -> int:
    return WINDOWS.get((d.space or "").partition(":")[0], 0)


@handles("cvta", "to global shared shared::cta shared::cluster local param param::entry const u64")
def convert_address(d: Decoder) -> Run:
    _pass_doubts_on(d, [])
    (write,), (read,) = d.writers(0, "u64"), d.readers(1, "u64")
    if d.space == "param" and not d.has("to"):

        def widen(m: Machine, group: Group) -> None:
            write(m.registers, group, m.spaces.parameter_address(read(m.registers)))

        return widen
    step = np.uint64((-_window(d) if d.has("to") else _window(d)) % 2**64)
    return lambda m, group: write(m.registers, group, read(m.registers) + step)


@handles("isspacep", "global shared shared::cta shared::cluster local")
def is_in_space(d: Decoder) -> Run:
    (write,), (read,) = d.writers(0, "pred"), d.readers(1, "u64")

    def run(m: Machine, group: Group) -> None:
        address = read(m.registers).view(np.int64)
        inside = address >> WINDOW_SHIFT == _window(d) >> WINDOW_SHIFT
        if d.space == "shared":
            inside &= address >> RANK_SHIFT & 0xFF == m.threads.rank
        write(m.registers, group, inside)

    return run


@handles("mapa getctarank", "shared::cluster u32 u64")
def map_address(d: Decoder) -> Run:
    """The same place in the shared memory of another block of the cluster; or whose a place is."""
    _pass_doubts_on(d, [])
    (read,) = d.readers(1, d.type)
    if d.instruction.base == "getctarank":
        (tell,) = d.writers(0, "u32")
        return lambda m, group: tell(
            m.registers, group, (read(m.registers) >> RANK_SHIFT & 0xFF).astype(np.uint32)
        )
    if len(d.operands) != 3:
        raise NotModelled(f"{d.instruction.opcode} with {len(d.operands)} operands")
    (write,), (rank_of,) = d.writers(0, d.type), d.readers(2, "u32")

    def run(m: Machine, group: Group) -> None:
        address, rank = read(m.registers), rank_of(m.registers)
        # A rank that the cluster lacks gives an address that is out of bounds.
        moved = address ^ address & 0xFF << RANK_SHIFT | np.minimum(rank, 0x7F) << RANK_SHIFT
        write(m.registers, group, moved)

    return run
