"""An example for a name whose docstring has none: the shortest real use of it.

The manual is looked in first, then the lessons, then the library. The tests run all three.
"""

import ast
import contextlib
import doctest
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from website.names import manual

LONGEST = 40
"""Lines."""


@dataclass(frozen=True)
class Example:
    text: str
    code: str
    """The same without prompts and outputs."""
    source: Path


def _in_a_page(path: Path) -> Iterator[Example]:
    for block in re.findall(r"^```python\n(.*?)^```", path.read_text("utf-8"), re.M | re.S):
        session = doctest.DocTestParser().get_examples(block)
        yield Example(block, "".join(step.source for step in session) or block, path)


def _in_a_notebook(path: Path) -> Iterator[Example]:
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            yield Example(code := "".join(cell["source"]), code, path)


def _in_a_module(path: Path) -> Iterator[Example]:
    lines = path.read_text("utf-8").splitlines()
    for node in ast.parse("\n".join(lines)).body:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
        yield Example(code := "\n".join(lines[first - 1 : node.end_lineno]), code, path)
        if code.count("\n") >= LONGEST:  # then one of its assignments or settings will do
            parts = (n for n in ast.walk(node) if isinstance(n, ast.Assign | ast.keyword))
            yield from (Example(t, t, path) for t in map(ast.unparse, parts) if len(t) < 100)


def _meaning(node: ast.AST, imported: dict[str, Any]) -> Any:
    """What a name, or a module's attribute, stands for; None if it is not the library's."""
    if isinstance(node, ast.Attribute):
        module = _meaning(node.value, imported)
        return getattr(module, node.attr, None) if isinstance(module, ModuleType) else None
    return imported.get(node.id) if isinstance(node, ast.Name) else None


def _is_ours(statement: ast.ImportFrom, package: str) -> bool:
    return (package if statement.level else str(statement.module)).startswith("course_lib")


def _uses(examples: Iterable[Example], root: Path) -> Iterator[tuple[tuple[str, int], Example]]:
    """Imports are followed, so that someone else's `size` or `copy` is not taken for ours."""
    imported: dict[str, Any] = {}
    for example in examples:
        package = imported["__package__"] = ".".join(example.source.parent.relative_to(root).parts)
        with contextlib.suppress(SyntaxError):  # a sketch, or IPython's syntax
            nodes = list(ast.walk(ast.parse(example.code)))
            for node in nodes:
                if isinstance(node, ast.ImportFrom) and _is_ours(node, package):
                    with contextlib.suppress(ImportError):
                        exec(ast.unparse(node), imported)
            for node in nodes:
                if (thing := _meaning(node, imported)) is not None:
                    name = ast.unparse(node).rpartition(".")[2]
                    if "show_source(" not in example.code or name == "show_source":  # else a quote
                        yield (name, id(thing)), example


class Examples:
    def __init__(self, root: Path) -> None:
        folders = ("course_lib/examples", "course_lib", "benchmarks")
        library = [root.glob(f"{folder}/**/*.py") for folder in folders]
        shelves = [
            map(_in_a_page, manual(root)),
            map(_in_a_notebook, sorted(root.glob("notebooks/*.ipynb"))),
            *(map(_in_a_module, sorted(paths)) for paths in library),
        ]
        self._found: dict[tuple[str, int], Example] = {}
        for shelf in shelves:
            uses = [use for file in shelf for use in _uses(file, root)]
            for key, example in sorted(uses, key=lambda use: len(use[1].text)):
                if example.text.count("\n") < LONGEST:
                    self._found.setdefault(key, example)

    def of(self, name: str, thing: Any) -> Example | None:
        return self._found.get((name, id(thing)))
