"""What the PTX no longer says about a kernel: its name, its shared arrays, and who uses them.

In the PTX all the arrays are one run of bytes. The traced program, in MLIR, still has an operation
for each allocation, and the compiler lays those out in order. Following each pointer forward from
there shows which array every line of the source means.
"""

from __future__ import annotations

import linecache
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ptx.launch import Location, SharedArray
from ..session import unused

FIELDS = "simulator.fields"  # The attribute of an allocation that lists its `Field`s.
# After these a pointer is a mere number, or text, so a line with one may touch any array.
OPAQUE = {"cute.ptrtoint", "llvm.ptrtoint", "llvm.inline_asm", "nvvm.inline_ptx"}

# In MLIR's generic form an operation is one line, unless it holds others, as a loop does.
OPERATION = re.compile(
    r'\s*(?:(?P<result>%\w+)(?::\d+)? = )?"(?P<name>[\w.]+)"\((?P<operands>.*?)\)'
)
FUNCTION = re.compile(r'(?ms)^    "(?:\w+\.func|cuda\.kernel)"(.*?)^    \}\)([^\n]*)')
TYPES = re.compile(r".* : \((?P<taken>.*?)\) -> (?P<given>.*?) loc\(")
SHARED = re.compile(r"smem|ptr<[37]>")  # LLVM's space 3 is a block's, and 7 a cluster's.
PLACE = re.compile(r'"([^"]*)":(\d+):(\d+)\)*$')


class Field(NamedTuple):
    """A named part of one allocation: all of it, unless it is a `cute.struct`."""

    name: str
    offset: int
    size: int
    itemsize: int


@dataclass
class Kernel:
    name: str
    shared_bytes: int = 0
    arrays: list[SharedArray] = field(default_factory=list)
    users: dict[Location, list[str]] = field(default_factory=dict)


class Origin(NamedTuple):
    """Which arrays a pointer may be into; and, until it is given a type, the byte that it is at."""

    arrays: tuple[SharedArray, ...]
    byte: int | None = None


def spell(fields: Iterable[Field]) -> str:
    """The text of an allocation's attribute."""
    return " ".join(":".join(map(str, field)) for field in fields)


def kernels_of(mlir: str) -> dict[str, Kernel]:
    """Each kernel of a traced program, by its name in the PTX."""
    return {
        re.findall(r'sym_name = "(.*?)"', function[0])[0]: _kernel(*function.groups())
        for function in FUNCTION.finditer(mlir)
    }


def _kernel(body: str, last_line: str) -> Kernel:
    kernel = Kernel(_name_in_source(_location(last_line)))
    origins: dict[str, Origin] = {}
    users: dict[Location, set[str]] = defaultdict(set)
    doubtful: set[Location] = set()
    for line in body.splitlines():
        if not (op := OPERATION.match(line)):
            continue
        origins.pop(op["result"], None)  # Neighbouring branches use the same names.
        if op["name"] in OPAQUE:
            doubtful.add(_location(line))
        known = [origins[name] for name in re.findall(r"%\w+", op["operands"]) if name in origins]
        if not ((known or SHARED.search(line)) and (types := TYPES.match(line))):
            continue
        if FIELDS in line:
            origins[op["result"]] = _allocate(kernel, line, types["given"])
        elif len(known) < len(SHARED.findall(types["taken"])):
            doubtful.add(_location(line))
        elif known:
            origin = _follow(op["name"], types["taken"], known)
            if SHARED.search(types["given"]) or "llvm.ptr" in types["given"]:  # or generic
                origins[op["result"]] = origin
            else:
                users[_location(line)].update(array.name for array in origin.arrays)
    kernel.users = {at: sorted(names) for at, names in users.items() if at not in doubtful}
    return kernel


def _allocate(kernel: Kernel, line: str, kind: str) -> Origin:
    """`kind` is a type such as !cute.memref<i8, smem, align<16>, "128:1">."""
    alignment = int(found[1]) if (found := re.search(r"align<(\d+)>", kind)) else 1
    start = kernel.shared_bytes + -kernel.shared_bytes % alignment
    kernel.shared_bytes = start + int(re.findall(r'"(\d+):', kind)[0])
    before = len(kernel.arrays)
    for spelled in _unescape(re.findall(rf'{FIELDS} = "(.*?)"', line)[0]).split():
        name, *numbers = spelled.split(":")
        offset, size, itemsize = map(int, numbers)
        name = unused(name, {array.name for array in kernel.arrays})
        kernel.arrays += [SharedArray(name, start + offset, size, itemsize)] * (size > 0)
    return Origin(tuple(kernel.arrays[before:]), start)


def _follow(operation: str, operand_types: str, sources: list[Origin]) -> Origin:
    """Where an operation's pointers lead. A struct's field is a fixed offset, and then a cast."""
    arrays, byte = sources[0]
    if byte is not None and operation == "cute.get_iter":
        return sources[0]
    if byte is not None and operation == "cute.add_offset":
        step = re.search(r'int_tuple<"(\d+)">', operand_types)
        return Origin(arrays, byte + int(step[1]) if step else None)
    if byte is not None and operation == "cute.recast_iter":
        return Origin(tuple(array for array in arrays if array.offset == byte) or arrays)
    return Origin(tuple({array: None for source in sources for array in source.arrays}))


def _unescape(text: str) -> str:
    r"""MLIR writes every byte outside ASCII in hexadecimal.

    >>> _unescape(r"Jos\C3\A9")
    'José'
    """
    escape = rb"\\([0-9A-F]{2})"
    return re.sub(escape, lambda byte: bytes.fromhex(byte[1].decode()), text.encode()).decode()


def _location(line: str) -> Location:
    found = PLACE.search(line)
    return (_unescape(found[1]), int(found[2]), int(found[3])) if found else ("", 0, 0)


def _name_in_source(start: Location) -> str:
    source = "".join(linecache.getlines(start[0])[start[1] - 1 :])
    return found[1] if (found := re.search(r"^\s*def (\w+)", source, re.MULTILINE)) else ""
