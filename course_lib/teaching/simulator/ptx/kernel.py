"""A parsed kernel: its instructions, registers and variables."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .launch import Location


@dataclass(frozen=True)
class Address:
    """`[base + offset]`, or for TMA `[descriptor, {coordinates}]`."""

    base: str
    offset: int = 0
    coordinates: tuple[str, ...] = ()


# A register, number or variable; several of them, as in `{a, b}` and `d|p`; or an address.
Operand = str | tuple[str, ...] | Address

CARRY = "the carry flag"  # A register that the text never names.

# These only read their first operand. Any other instruction writes it, unless it is an address.
_NO_RESULT = ("bar", "barrier", "brx", "call", "nanosleep", "probe", "setmaxnreg")


def names_in(operand: Operand) -> tuple[str, ...]:
    if isinstance(operand, Address):
        return (operand.base, *operand.coordinates)
    return (operand,) if isinstance(operand, str) else operand


class Instruction:
    """`@guard opcode operands;`, where the opcode is a base and its modifiers."""

    def __init__(
        self,
        opcode: str,
        operands: tuple[Operand, ...],
        guard: str | None,
        chain: tuple[Location, ...],
        registers: Container[str],
    ) -> None:
        self.opcode, self.operands, self.guard = opcode, operands, guard
        self.base, *self.modifiers = opcode.split(".")
        self.chain = chain  # Its place in the source, and then the calls that led there.
        # What the compiler moves or merges loses its place, and follows on from another's.
        self.sure_of_its_line = False
        self.number = 0  # Its place in the kernel.
        self.targets: tuple[int, ...] = ()  # Where a branch may go.

        def among(some: Iterable[Operand]) -> tuple[str, ...]:
            names = (name.lstrip("!") for operand in some for name in names_in(operand))
            return tuple(name for name in names if name in registers)

        has_result = self.base not in _NO_RESULT or "red" in self.modifiers
        results = int(has_result and bool(operands) and not isinstance(operands[0], Address))
        self.writes, self.reads = among(operands[:results]), among(operands[results:])
        self.registers = self.writes + self.reads + (among([guard]) if guard else ())


class Variable(NamedTuple):
    space: str
    name: str
    size: int  # 0 for dynamic shared memory.
    alignment: int
    content: bytes


@dataclass(eq=False)
class Kernel:
    code: list[Instruction] = field(default_factory=list)
    parameters: list[Variable] = field(default_factory=list)
    variables: dict[str, Variable] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=lambda: {CARRY: 1})  # Of registers, in bits.
    directives: dict[str, tuple[int, ...]] = field(default_factory=dict)  # Such as `.reqntid`.
