"""From PTX text to one flat list of instructions.

Names that are local to a pair of braces get a suffix, and calls of device functions are inlined,
so that the rest of the machine needs neither scopes nor a call stack.
"""

from __future__ import annotations

import re
from collections import ChainMap
from functools import lru_cache
from itertools import count

from ..faults import NotModelled
from ..values import literal, width
from .kernel import Address, Instruction, Kernel, Operand, Variable
from .launch import Location

_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"([^"]*)".*', re.M)
# Some LLVMs give each further line of an inline assembly the next line of the source, wrongly.
_INLINE = re.compile(r"// begin inline asm.*?// end inline asm", re.S)
_LOC = re.compile(r"^\s*\.loc\b.*", re.M)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_FUNCTION = re.compile(
    r"\.(?:entry|func)\s*(?:\((?P<results>[^)]*)\))?\s*(?P<name>[\w$]+)\s*"
    r"(?:\((?P<parameters>[^)]*)\))?(?P<directives>[^{;]*)(?=\{)"
)
_MODULE_VARIABLE = re.compile(
    r"^(?:\.(?:extern|visible|weak|common)\s+)?(\.(?:shared|global|const)\s[^;]*);", re.M
)
_DECLARATION = re.compile(
    r"\.(?P<space>\w+)(?P<qualifiers>(?:\s*\.\w+|\s+\d+)+)\s+(?P<name>[\w$%]+)\s*"
    r"(?P<lengths>(?:\[\d*\])*)\s*(?:=(?P<values>.*))?",
    re.S,
)
_STATEMENT = re.compile(r"\.loc\s[^\n]*|[{}]|[\w$]+\s*:(?!:)|[^\s;][^;]*;")
_INSTRUCTION = re.compile(r"(?:@\s*(!?[\w$%]+)\s+)?([\w.:]+)(.*);", re.S)
_OPERAND = re.compile(r"\[[^\]]*\]|\{[^}]*\}|\([^)]*\)|[^,\s][^,]*")
_WORD = re.compile(r"[^\s,|{}()\[\]]+")
_NAME = re.compile(r"(?<![\w$%.])[A-Za-z_$%][\w$]*")
_POSITION = re.compile(r"(?:\.loc|inlined_at)\s+(\d+)\s+(\d+)\s+(\d+)")


@lru_cache(maxsize=64)
def parse(ptx: str, entry: str) -> Kernel:
    """The kernel called `entry` in a module of PTX."""
    return _Parser(ptx).read(entry)


def parameter_sizes(ptx: str, entry: str) -> list[int]:
    """How many bytes each of a kernel's parameters takes."""
    return [parameter.size for parameter in parse(ptx, entry).parameters]


def _variable(text: str) -> Variable:
    found = _DECLARATION.fullmatch(text.strip())
    kind = found and re.search(r"\.([bsuf]\d+)\b", found["qualifiers"])
    if not found or not kind:
        raise NotModelled(f"the declaration `{text.strip()}`")
    itemsize = size = width(kind[1]) // 8
    for length in re.findall(r"\[(\d*)\]", found["lengths"]):
        size *= int(length or 0)
    try:
        numbers = [literal(word, kind[1]) for word in _WORD.findall(found["values"] or "")]
    except ValueError:
        raise NotModelled(f"the first value of `{found['name']}`") from None
    content = b"".join(n.to_bytes(itemsize, "little") for n in numbers)
    # After `.ptr`, an alignment is that of the memory pointed at.
    aligned = re.search(r"\.align\s+(\d+)", found["qualifiers"].partition(".ptr")[0])
    alignment = int(aligned[1]) if aligned else itemsize
    return Variable(found["space"], found["name"], max(size, len(content)), alignment, content)


def _variables(text: str | None) -> list[Variable]:
    return [_variable(part) for part in (text or "").split(",") if part.strip()]


def _operand(text: str) -> Operand:
    if text[0] == "[":
        place, *coordinates = _WORD.findall(re.sub(r"\s*\+\s*", "+", text))
        base, _, offset = place.partition("+")
        return Address(base, int(offset or "0", 0), tuple(coordinates))
    if text[0] in "{(" or "|" in text:
        return tuple(_WORD.findall(text))
    return text.strip()


class _Parser:
    def __init__(self, ptx: str) -> None:
        ptx = _INLINE.sub(lambda asm: _LOC.sub("", asm[0]), ptx)
        self.files = {number: _unescape(path) for number, path in _FILE.findall(ptx)}
        self.text = _COMMENT.sub("", _FILE.sub("", ptx))
        self.functions = {found["name"]: found for found in _FUNCTION.finditer(self.text)}
        self.kernel = Kernel()
        self.suffixes = count()
        self.chain: tuple[Location, ...] = ()
        self.line_is_new = False  # No access to shared memory has come since its `.loc`.
        self.chains: dict[Location, tuple[Location, ...]] = {}
        # A label's name stands for the places that it leads to: one, or a table's many.
        self.jumps: list[tuple[Instruction, str, ChainMap[str, list[int | str]]]] = []

    def read(self, entry: str) -> Kernel:
        if entry not in self.functions:
            raise ValueError(f"the PTX has no kernel {entry!r}, only {', '.join(self.functions)}")
        kernel, head = self.kernel, self.functions[entry]
        kernel.parameters = _variables(head["parameters"])
        for name, numbers in re.findall(r"\.(\w+)([\s\d,]*)", head["directives"]):
            kernel.directives[name] = tuple(map(int, re.findall(r"\d+", numbers)))
        for text in _MODULE_VARIABLE.findall(self.text):
            variable = _variable(text)
            kernel.variables[variable.name] = variable
        self._body(head, {}, (entry,))
        self._add("exit", ())
        for instruction, label, labels in self.jumps:
            instruction.targets = tuple(self._follow(label, labels))
        return kernel

    def _follow(self, label: str, labels: ChainMap[str, list[int | str]]) -> list[int]:
        return [
            target
            for place in labels[label]
            for target in ([place] if isinstance(place, int) else self._follow(place, labels))
        ]

    def _body(self, head: re.Match[str], arguments: dict[str, str], stack: tuple[str, ...]) -> None:
        code, inlined = self.kernel.code, len(stack) > 1
        names: ChainMap[str, str] = ChainMap(arguments)
        labels: ChainMap[str, list[int | str]] = ChainMap()
        label = ""
        for statement in _STATEMENT.finditer(self.text, head.end()):
            text = statement[0]
            if text == "{":
                names, labels = names.new_child(), labels.new_child()
            elif text == "}":
                names, labels = names.parents, labels.parents
                if len(names.maps) == 1:
                    break
            elif text[-1] == ":":
                label = text[:-1].strip()
                labels[label] = [len(code)]
            elif text.startswith(".branchtargets"):
                labels[label] = _WORD.findall(text[:-1])[1:]
            elif text[0] == ".":
                self._directive(text, names if inlined or len(names.maps) > 2 else None)
            else:
                if any(names.maps):
                    text = self._renamed(text, names)
                self._instruction(text, labels, stack)
        labels["return"] = [len(code)]

    def _renamed(self, text: str, names: ChainMap[str, str]) -> str:
        return _NAME.sub(lambda name: names.get(name[0], name[0]), text)

    def _directive(self, text: str, scope: ChainMap[str, str] | None) -> None:
        def declare(name: str) -> str:
            if scope is None:
                return name
            scope[name] = f"{name}${next(self.suffixes)}"
            return scope[name]

        directive = re.split(r"[\s.]+", text, maxsplit=2)[1]
        if directive == "loc":
            found = _POSITION.findall(text)
            here, *caller = [(self.files.get(f, ""), int(row), int(col)) for f, row, col in found]
            self.line_is_new = bool(here[1])
            if here[1]:  # Line 0 is code that the compiler made up.
                outer = self.chains.get(caller[0], tuple(caller)) if caller else ()
                self.chain = self.chains[here] = (here, *outer)
        elif directive == "reg" and (listed := re.match(r"\.reg\s*\.(\w+)\s+([^.]*);", text)):
            bits = width(listed[1])
            for stem, many in re.findall(r"([\w$%]+)(?:<(\d+)>)?", listed[2]):
                for name in [f"{stem}{i}" for i in range(int(many))] if many else [stem]:
                    self.kernel.widths[declare(name)] = bits
        elif directive in ("shared", "local", "param"):
            variable = _variable(text[:-1])
            # The arguments of a call are kept in the calling thread's local memory.
            space = "shared" if directive == "shared" else "local"
            variable = variable._replace(space=space, name=declare(variable.name))
            self.kernel.variables[variable.name] = variable
        elif directive != "pragma":
            raise NotModelled(f"the directive `{text}`")

    def _instruction(
        self, text: str, labels: ChainMap[str, list[int | str]], stack: tuple[str, ...]
    ) -> None:
        found = _INSTRUCTION.fullmatch(text)
        if not found:
            raise NotModelled(f"the statement `{text}`")
        guard, opcode, rest = found.groups()
        operands = tuple(map(_operand, _OPERAND.findall(rest)))
        base = opcode.partition(".")[0]
        callee = next((name for name in operands if isinstance(name, str)), "")
        if base == "call" and callee in self.functions and callee not in stack and not guard:
            head = self.functions[callee]
            formal = _variables(head["results"]) + _variables(head["parameters"])
            actual = [name for group in operands if isinstance(group, tuple) for name in group]
            caller = self.chain
            arguments = {f.name: str(name) for f, name in zip(formal, actual, strict=True)}
            self._body(head, arguments, (*stack, callee))
            self.chain = caller
        elif base == "ret" and len(stack) > 1:
            self.jumps.append((self._add("bra", (), guard), "return", labels))
        elif base in ("bra", "brx"):
            self.jumps.append((self._add(opcode, operands[:-1], guard), str(operands[-1]), labels))
        else:
            self._add(opcode, operands, guard)

    def _add(
        self, opcode: str, operands: tuple[Operand, ...], guard: str | None = None
    ) -> Instruction:
        instruction = Instruction(opcode, operands, guard, self.chain, self.kernel.widths)
        instruction.number, instruction.sure_of_its_line = len(self.kernel.code), self.line_is_new
        self.line_is_new &= ".shared" not in opcode
        self.kernel.code.append(instruction)
        return instruction


def _unescape(path: str) -> str:
    """A `.file` spells the bytes outside ASCII in octal."""
    return path.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
