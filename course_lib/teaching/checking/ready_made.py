"""Refusing an answer that hands the work to the finished function.

This keeps a learner from fooling themselves. It is no defence against one who means to cheat.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking.runner import Failed

if TYPE_CHECKING:
    from course_lib.teaching.checking.exercise import Exercise

_RECORDS = ("namedtuple", "NamedTuple", "SimpleNamespace")


def _refusal(name: str, line: int | None) -> Failed:
    message = f"Your code uses the ready-made `{name}`. Here the work is yours to write."
    return Failed(message, kind="shortcut", line=line)


def _barred(exercise: Exercise) -> dict[str, Any]:
    """The finished objects that the learner's file may not use, by name."""
    barred = {}
    for name in [*exercise.written, exercise.answer, *exercise.forbids]:
        if not name.startswith("."):
            # A missing package (the DSL, on a Mac) is one that the learner cannot call either.
            with contextlib.suppress(ImportError):
                target = name if ":" in name else f"builtins:{name}"
                barred[target.partition(":")[2]] = exercise.runner.resolve(target)
    return barred


def _own_attributes(nodes: list[ast.AST]) -> Iterator[str]:
    """The attributes that a file gives to objects of its own. Their names are its to use."""
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                targets = getattr(member, "targets", [getattr(member, "target", member)])
                yield from (getattr(t, "id", getattr(t, "name", "")) for t in targets)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_RECORDS):
            yield from re.findall(r"\w+", ast.unparse(node))


def refuse_mentions(exercise: Exercise, module: ModuleType, path: Path) -> None:
    """Fail if the file names a barred object, under any alias."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    scope = vars(builtins) | vars(module)
    for node in nodes:
        if isinstance(node, ast.arg):
            scope.pop(node.arg, None)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            scope.pop(node.id, None)
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom) and node.col_offset:  # in a function
            with contextlib.suppress(ImportError):
                exec(ast.unparse(node), scope)

    def value(node: ast.AST) -> Any:
        if isinstance(node, ast.Attribute):
            owner = value(node.value)
            return getattr(owner, node.attr, None) if isinstance(owner, ModuleType | type) else None
        return scope.get(node.id) if isinstance(node, ast.Name) else None

    attributes = set(exercise.forbids) - {f".{name}" for name in _own_attributes(nodes)}
    barred = {id(thing): name for name, thing in _barred(exercise).items()}
    own = [name.partition(":")[2].partition(".")[0] for name in exercise.written]
    for name in [exercise.entry, *own]:
        if id(vars(module).get(name)) in barred:
            raise _refusal(name, None)
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and id(value(node)) in barred:
            raise _refusal(barred[id(value(node))], node.lineno)
        if isinstance(node, ast.Attribute) and f".{node.attr}" in attributes:
            raise _refusal(f".{node.attr}", node.lineno)


@contextlib.contextmanager
def refusing_calls(exercise: Exercise, path: Path) -> Iterator[None]:
    """Fail if the file calls a barred function in this block, however it got hold of it.

    A prerequisite may call it: only calls made by the learner's own lines count.
    """
    functions = {name: inspect.unwrap(f) for name, f in _barred(exercise).items()}
    barred = {id(f.__code__): name for name, f in functions.items() if inspect.isfunction(f)}
    found: list[Failed] = []

    def notice(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and id(frame.f_code) in barred:
            caller = frame.f_back
            if caller and caller.f_code.co_filename == str(path):
                found.append(_refusal(barred[id(frame.f_code)], caller.f_lineno))

    sys.setprofile(notice)
    try:
        yield
    finally:
        sys.setprofile(None)
    if found:
        raise found[0]
