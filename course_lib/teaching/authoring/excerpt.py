"""Lifting definitions out of the library's source into a file that stands alone.

The source is read, never imported, so this works with no GPU, Triton or DSL.
"""

import ast
import functools
import importlib.util
import itertools
import symtable
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import course_lib

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Definition:
    """A top-level function, class or assignment, with its decorators and the comment above it."""

    module: str
    name: str
    line: int
    text: str


class _Module:
    """What each top-level name of one library module is: a definition or an import."""

    def __init__(self, name: str) -> None:
        path = Path(course_lib.__file__).parent.parent.joinpath(*name.split("."))
        self.name = name
        self.package = name if path.is_dir() else name.rpartition(".")[0]
        path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        source = path.read_text(encoding="utf-8")
        self.lines = source.splitlines()
        self.definitions: dict[str, Definition] = {}
        self.imports: dict[str, str] = {}
        self.origins: dict[str, tuple[str, str]] = {}
        self._index(ast.parse(source).body)

    def _index(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._index_import(node)
            elif isinstance(node, ast.If | ast.Try):
                self._index(node.body)
            elif isinstance(node, _Function | ast.ClassDef):
                self._define([node.name], min([node, *node.decorator_list], key=_line), node)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                names = [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)]
                self._define(names, node, node)

    def _define(self, names: list[str], first: ast.stmt | ast.expr, last: ast.stmt) -> None:
        start = first.lineno - 1
        while start and self.lines[start - 1].startswith("#"):
            start -= 1
        text = "\n".join(self.lines[start : last.end_lineno])
        for name in names:
            self.definitions[name] = Definition(self.name, names[0], start, text)

    def _index_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(node, ast.Import):
                self.imports[name] = f"{self.imports.get(name, '')}\nimport {ast.unparse(alias)}"
                continue
            home = importlib.util.resolve_name("." * node.level + (node.module or ""), self.package)
            self.imports[name] = f"from {home} import {ast.unparse(alias)}"
            if home.startswith("course_lib") and not alias.asname:
                self.origins[name] = (home, alias.name)


def _line(node: ast.stmt | ast.expr) -> int:
    return node.lineno


_module = functools.cache(_Module)


def _lookup(module: str, name: str) -> Definition | None:
    source = _module(module)
    if name in source.definitions:
        return source.definitions[name]
    origin = source.origins.get(name)
    return _lookup(*origin) if origin and origin != (module, name) else None


def locate(qualified: str) -> Definition:
    """The definition of "module:name", or of the class in "module:Class.method"."""
    module, _, name = qualified.partition(":")
    if definition := _lookup(module, name.partition(".")[0]):
        return definition
    raise LookupError(f"{module} does not define {name}")


@functools.cache
def global_names(source: str) -> list[str]:
    """The global names that some code reads, those in annotations too.

    >>> global_names("def f(x: Row): return [g(y) for y in x]")
    ['Row', 'g']
    """
    names, tables = set(), [symtable.symtable(source, "<excerpt>", "exec")]
    for table in tables:
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return sorted(names)


def _uses(definition: Definition) -> list[Definition]:
    found = (_lookup(definition.module, name) for name in global_names(definition.text))
    return [used for used in found if used]


def gather(roots: list[Definition], written: list[Definition]) -> list[Definition]:
    """The definitions that the file must hold, each after those that it uses.

    Beside `roots` these are private helpers, which nobody should import, and whatever in the same
    modules leads to a `written` definition, since it must call the learner's version.
    """
    modules = {root.module for root in roots}

    def leads_to_written(start: Definition) -> bool:
        reached = [start]
        for definition in reached:
            reached += {d for d in _uses(definition) if d.module in modules} - set(reached)
        return any(definition in written for definition in reached)

    ordered: list[Definition] = []
    seen: set[Definition] = set()

    def visit(definition: Definition, below_written: bool) -> None:
        seen.add(definition)
        below_written |= definition in written
        for used in _uses(definition):
            on_the_way = not below_written and used.module in modules and leads_to_written(used)
            if used not in seen and (used in roots or used.name.startswith("_") or on_the_way):
                visit(used, below_written)
        ordered.append(definition)

    for root in roots:
        if root not in seen:
            visit(root, False)
    if len({definition.module for definition in ordered}) == 1:
        ordered.sort(key=lambda definition: definition.line)
    return ordered


def imports_for(definitions: Iterable[Definition]) -> list[str]:
    """The import statements that these definitions need, from a public package where possible."""
    definitions = list(definitions)
    statements = set()
    for definition in definitions:
        source = _module(definition.module)
        if "annotations" in source.imports:
            statements.add(source.imports["annotations"])
        for name in global_names(definition.text):
            used = _lookup(definition.module, name)
            if used and used not in definitions:
                homes = itertools.accumulate(used.module.split("."), "{}.{}".format)
                home = next(home for home in homes if _lookup(home, name) == used)
                statements.add(f"from {home} import {name}")
            elif not used and name in source.imports:
                statements.add(source.imports[name].strip())
    return sorted(statements, key=lambda statement: ("__future__" not in statement, statement))


def blank(definition: Definition, methods: list[str]) -> str:
    """The definition with its body, or those of `methods` (default: all), left to be written."""
    node = ast.parse(definition.text).body[0]
    functions = [node]
    if isinstance(node, ast.ClassDef):
        functions = [f for f in node.body if not methods or getattr(f, "name", "") in methods]
    lines = definition.text.splitlines()
    for function in reversed([f for f in functions if isinstance(f, _Function)]):
        first = function.body[0]
        if ast.get_docstring(function):
            keep = first.end_lineno or 0
        else:
            keep = min(map(_line, [first, *getattr(first, "decorator_list", [])])) - 1
            while lines[keep - 1].strip()[:1] in ("#", ""):
                keep -= 1
        indent = " " * (function.col_offset + 4)
        lines[keep : function.end_lineno] = [f"{indent}raise NotImplementedError"]
    return "\n".join(lines)


def source_of(qualified: str) -> str:
    """The text of "module:name" or "module:Class.method"."""
    text, method = locate(qualified).text, qualified.partition(":")[2].partition(".")[2]
    if not method:
        return text
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, _Function) and node.name == method:
            first = min(map(_line, [node, *node.decorator_list]))
            return textwrap.dedent("\n".join(text.splitlines()[first - 1 : node.end_lineno]))
    raise LookupError(f"{qualified} is not defined")
