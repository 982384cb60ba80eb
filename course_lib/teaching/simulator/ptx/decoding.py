"""From an instruction's text to a function that runs it. That is done once, when it first runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..faults import NotModelled
from ..values import literal, width
from .context import Site
from .flow import Flow
from .kernel import Address, Instruction, Kernel, Operand, names_in
from .machine import BITS, Machine, Registers
from .threads import Group

Reader = Callable[[Registers], np.ndarray]
Writer = Callable[[Registers, Group, np.ndarray], None]
Addresses = Callable[[Registers, Group], np.ndarray]
# An instruction at which threads may have to wait returns a mask of those that must.
Run = Callable[[Machine, Group], np.ndarray | None]
Builder = Callable[["Decoder"], Run]

SPACES = "global shared shared::cta shared::cluster local param param::entry param::func const"
ORDERS = "weak volatile relaxed acquire release acq_rel"
SCOPES = "cta cluster gpu sys"
_SYNONYMS = {"shared::cta": "shared", "param::entry": "param", "param::func": "param"}


@dataclass(frozen=True)
class Family:
    words: frozenset[str]  # The modifiers that tell it from the others of its opcode.
    modifiers: frozenset[str] | None  # All that it allows. None if the builder checks them.
    build: Builder


FAMILIES: dict[str, list[Family]] = defaultdict(list)


def handles(names: str, modifiers: str | None = "") -> Callable[[Builder], Builder]:
    """Decorate the function that decodes some instructions, and list the modifiers it knows."""

    def register(build: Builder) -> Builder:
        for name in names.split():
            base, *words = name.split(".")
            allowed = None if modifiers is None else frozenset([*words, *modifiers.split()])
            FAMILIES[base].append(Family(frozenset(words), allowed, build))
        return build

    return register


class Decoder:
    """Makes the readers and writers of one instruction's operands."""

    def __init__(self, kernel: Kernel, flow: Flow, instruction: Instruction) -> None:
        self.kernel, self.flow, self.instruction = kernel, flow, instruction
        self.operands, self.modifiers = instruction.operands, instruction.modifiers
        self.doubt: Callable[[Machine, Group], None] = self._uses_its_operands

    def build(self, otherwise: Builder) -> Run:
        instruction = self.instruction
        if instruction.base not in FAMILIES:
            return otherwise(self)
        fitting = [f for f in FAMILIES[instruction.base] if f.words.issubset(self.modifiers)]
        if not fitting:
            raise NotModelled(instruction.opcode)
        family = max(fitting, key=lambda family: len(family.words))
        for word in self.modifiers:
            if family.modifiers is not None and word not in family.modifiers:
                raise NotModelled(f".{word} in {instruction.opcode}")
        return family.build(self)

    def _uses_its_operands(self, m: Machine, group: Group) -> None:
        """What happens, unless a builder says otherwise, when an operand is in doubt."""
        m.doubts.use(self.instruction.reads, group)
        for name in self.instruction.writes:
            m.doubts.assign(name, None, group)

    def has(self, modifier: str) -> bool:
        return modifier in self.modifiers

    def which(self, choices: Iterable[str], default: str = "") -> str:
        """The first modifier that is one of `choices`."""
        allowed = choices.split() if isinstance(choices, str) else choices
        return next((word for word in self.modifiers if word in allowed), default)

    @property
    def type(self) -> str:
        return self.modifiers[-1]

    @property
    def spaces(self) -> list[str]:
        return [_SYNONYMS.get(word, word) for word in self.modifiers if word in SPACES.split()]

    @property
    def space(self) -> str | None:
        return next(iter(self.spaces), None)

    def names(self, position: int) -> tuple[str, ...]:
        return names_in(self.operands[position])

    def number(self, position: int) -> int:
        return int(self.names(position)[0], 0)

    def reader(self, operand: Operand, kind: str) -> Reader:
        """Gives the bits of an operand of some type. A wider register is cut short."""
        (name,), bits = names_in(operand), width(kind)
        if name[0] == "!":
            return lambda registers: ~registers[name[1:]]
        held = self.kernel.widths.get(name)
        if held is not None and held != bits:
            return lambda registers: registers[name].astype(BITS[bits])
        key: str | tuple[int | str, int] = name
        if name == "WARP_SZ":
            key = 32, bits
        elif held is None:
            key = literal(name, kind) if name[0] in "-0123456789" else name, bits
        return lambda registers: registers[key]

    def readers(self, position: int, kind: str) -> list[Reader]:
        return [self.reader(name, kind) for name in self.names(position)]

    def writer(self, name: str, kind: str) -> Writer:
        """Takes bits for every thread, and writes the group's. A wider register is filled out."""
        if name == "_":
            return lambda registers, group, bits: None
        held = self.kernel.widths[name]
        unmasked = name in self.flow.temporaries and not self.instruction.guard

        def write(registers: Registers, group: Group, bits: np.ndarray) -> None:
            keep = not (unmasked or group.everyone) and name in registers
            registers[name] = np.where(group.mask, bits, registers[name]) if keep else bits

        if held == width(kind):
            return write
        narrow = np.dtype(f"{'i' if kind[0] == 's' else 'u'}{width(kind) // 8}")
        return lambda registers, group, bits: write(
            registers, group, bits.view(narrow).astype(BITS[held])
        )

    def writers(self, position: int, kind: str) -> list[Writer]:
        return [self.writer(name, kind) for name in self.names(position)]

    def address(self, position: int) -> Addresses:
        """Gives the address of each of the group's threads, as a signed number."""
        place = self.operands[position]
        base, offset = (place.base, place.offset) if isinstance(place, Address) else (place, 0)
        if self.kernel.widths.get(str(base)) == 32:
            narrow, wrapped = self.reader(base, "u32"), np.uint32(offset % 2**32)
            return lambda registers, group: (
                (group.pick(narrow(registers)) + wrapped).view(np.int32).astype(np.int64)
            )
        wide = self.reader(base, "u64")
        return lambda registers, group: group.pick(wide(registers)).view(np.int64) + offset

    def site(
        self,
        position: int,
        kind: str,
        size: int,
        space: str | None,
        word: int = 0,
        strong: bool = False,
        bulk: bool = False,
    ) -> Site:
        """The access that the instruction makes through one of its operands."""
        pointer = self.names(position)[0]
        if pointer in self.kernel.variables:
            space = self.kernel.variables[pointer].space
        if space in ("param", "const"):  # These have addresses in global memory.
            space = "global"
        return Site(self.instruction, kind, space, size, pointer, word, strong, bulk)


def as_rows(columns: list[np.ndarray]) -> np.ndarray:
    """Registers side by side, as a row of bytes for each thread."""
    joined = np.stack(columns, axis=1) if columns[1:] else np.ascontiguousarray(columns[0])
    return joined.view(np.uint8).reshape(len(joined), -1)
