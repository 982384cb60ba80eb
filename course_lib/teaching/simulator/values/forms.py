"""The table of instruction forms. A form that is not in it is refused, never guessed at.

A *form* is an opcode with its modifiers and types, such as `add.rz.ftz.f32`. Each family of
instructions lists its forms as a pattern, in which `(a|b)` is a choice and `{a|b}` an optional one.
"""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from ..faults import NotModelled

TYPE = re.compile(r"pred|[bsuf]\d+(x2)?|bf16(x2)?|tf32|e\dm\d(x2)?")
READ_THE_CARRY = ("addc", "subc", "madc")


class Operation(NamedTuple):
    """A decoded instruction: the types of its operands, and the function between their bits.

    `compute` returns an array, or a tuple of them if there are several results. The carry flag,
    which an instruction's text does not show, is one more predicate at the end.
    """

    takes: tuple[str, ...]
    gives: tuple[str, ...]
    compute: Callable[..., Any]


class Form(NamedTuple):
    """An instruction's name, taken apart. The order of types matters; that of modifiers doesn't."""

    opcode: str
    modifiers: frozenset[str]
    types: tuple[str, ...]

    @classmethod
    def of(cls, spelling: str) -> "Form":
        opcode, *words = spelling.split(".")
        types = tuple(word for word in words if TYPE.fullmatch(word))
        return cls(opcode, frozenset(words).difference(types), types)

    @property
    def type(self) -> str:
        """The last type, which is the sources' if there are several."""
        return self.types[-1]

    def has(self, modifier: str) -> bool:
        return modifier in self.modifiers

    def which(self, choices: Collection[str], default: str = "") -> str:
        """The one of `choices` that is among the modifiers."""
        return next((choice for choice in choices if choice in self.modifiers), default)


Builder = Callable[[Form], Operation]
FAMILIES: list[tuple[str, Builder]] = []


def expand(pattern: str) -> Iterator[str]:
    """Every spelling that a pattern allows.

    >>> list(expand("(abs|neg){.ftz}.f32"))
    ['abs.f32', 'abs.ftz.f32', 'neg.f32', 'neg.ftz.f32']
    """
    choices = [
        [""] * (part[0] == "{") + part.strip("(){}").split("|")
        for part in re.findall(r"\([^)]*\)|\{[^}]*\}|[^({]+", pattern)
    ]
    return map("".join, itertools.product(*choices))


def family(*patterns: str) -> Callable[[Builder], Builder]:
    """Decorate the function that builds the operation for each form of these patterns."""

    def register(builder: Builder) -> Builder:
        FAMILIES.extend((pattern, builder) for pattern in patterns)
        return builder

    return register


def spellings() -> list[str]:
    """One spelling of every form that `operation` accepts."""
    return [spelling for pattern, _ in FAMILIES for spelling in expand(pattern)]


@functools.cache
def _builders(opcode: str) -> dict[Form, Builder]:
    return {
        Form.of(spelling): builder
        for pattern, builder in FAMILIES
        if opcode in pattern
        for spelling in expand(pattern)
        if spelling.startswith(opcode + ".")
    }


def refusal(spelling: str, known: Collection[Form]) -> NotModelled:
    """The error for a form that is not among those known of its opcode. It names what is new."""
    seen = {word for form in known for word in (*form.modifiers, *form.types)}
    new = [f".{word}" for word in spelling.split(".")[1:] if word not in seen]
    return NotModelled(f"{' and '.join(new)} in {spelling}" if known and new else spelling)


@functools.cache
def operation(spelling: str, sources: int | None = None) -> Operation:
    """The operation that a form stands for, given how many sources the instruction shows."""
    form = Form.of(spelling)
    builders = _builders(form.opcode)
    if form not in builders:
        raise refusal(spelling, builders)
    built = builders[form](form)
    if sources not in (None, len(built.takes) - (form.opcode in READ_THE_CARRY)):
        raise NotModelled(f"{spelling} with {sources} sources")
    return built
