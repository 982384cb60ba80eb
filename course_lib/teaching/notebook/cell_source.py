"""Turning something typed in a notebook cell into the text of a file.

The worker can then judge it like any other answer, under the same limits. Triton and the DSL read a
kernel's source, so a pickled function would not do.
"""

import ast
import inspect
import pickle
import re
import sys
import textwrap
from collections import ChainMap
from types import FunctionType, ModuleType
from typing import Any

from course_lib.teaching.authoring.excerpt import global_names, source_of
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result
from course_lib.teaching.errors import CourseError


def plain_function(thing: Any) -> FunctionType | None:
    """The function inside a decorator, a Triton kernel or a class."""
    if isinstance(thing, type):
        methods = (m for m in vars(thing).values() if not isinstance(m, type))
        functions = filter(None, map(plain_function, methods))
        return next((f for f in functions if f.__code__.co_filename != "<string>"), None)
    while not isinstance(thing, FunctionType) and hasattr(thing, "fn"):
        thing = thing.fn
    thing = inspect.unwrap(getattr(thing, "fget", thing))
    return thing if isinstance(thing, FunctionType) else None


def _definition(thing: Any, function: FunctionType) -> tuple[str, str]:
    """The name and the text with which `thing` was defined. A lambda has no name."""
    code = getattr(function, "_original_code", function.__code__)  # the DSL swaps it on compiling
    lines = inspect.findsource(code)[0]
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            if node.lineno == code.co_firstlineno and not isinstance(thing, type):
                return "", ast.unparse(node)
        elif isinstance(node, ast.ClassDef if isinstance(thing, type) else ast.FunctionDef):
            first = min(part.lineno for part in [node, *node.decorator_list])
            inside = first <= code.co_firstlineno <= (node.end_lineno or first)
            if inside and node.name == (thing if isinstance(thing, type) else function).__name__:
                return node.name, textwrap.dedent("".join(lines[first - 1 : node.end_lineno]))
    raise OSError("its definition was not found")


def text_of(thing: Any) -> str:
    """The source of a function, kernel or class, be it from the library or from a cell."""
    function = plain_function(thing)
    inner: Any = thing if isinstance(thing, type) else function
    if inner and inner.__module__.startswith("course_lib."):
        return source_of(f"{inner.__module__}:{inner.__qualname__}")
    if not function:
        raise CourseError(f"There is no source to show for {thing!r:.80}.")
    return _definition(thing, function)[1]


def point_at_the_cell(result: Result, exercise: Exercise) -> None:
    """Drop the line numbers of the file that `as_file` made, which the learner never saw."""
    place = re.compile(rf"{re.escape(exercise.file.name)}, line \d+")
    result.message = place.sub("your cell", result.message)
    result.traceback = place.sub("your cell", result.traceback)


class _File:
    """Statements that bind names to the objects they have in the notebook."""

    def __init__(self, home: str, target: str) -> None:
        self.home, self.target = home, target
        self.bound: set[str] = set()
        self.statements: list[str] = []

    def bind(self, name: str, thing: Any) -> None:
        if name in self.bound:
            return
        self.bound.add(name)
        if isinstance(thing, ModuleType):
            self.statements.append(f"import {thing.__name__} as {name}")
        elif (function := plain_function(thing)) and function.__module__ == self.home:
            self._define(name, thing, function)
        elif place := self._importable(thing):
            self.statements.append(f"from {place[0]} import {place[1]} as {name}")
        else:
            self.statements.append(f"import pickle\n{name} = pickle.loads({pickle.dumps(thing)!r})")

    def _importable(self, thing: Any) -> tuple[str, str] | None:
        """The most public module that has `thing`, and its name there."""
        parts, name = (
            str(getattr(thing, "__module__", "")).split("."),
            getattr(thing, "__name__", ""),
        )
        for depth in range(1, len(parts) + 1):
            module = ".".join(parts[:depth])
            if name and module != self.home and getattr(sys.modules.get(module), name, 0) is thing:
                return module, name
        return None

    def _define(self, name: str, thing: Any, function: FunctionType) -> None:
        own_name, text = _definition(thing, function)
        self.bound.add(own_name)
        scope = ChainMap(dict(inspect.getclosurevars(function).nonlocals), function.__globals__)
        for used in global_names(text):
            if used == self.target != own_name and used in scope:
                # In the file this name is the answer's, but in the notebook it is something else.
                text = re.sub(rf"(?<![\w.]){used}\b", f"notebook_{used}", text)
                self.bind(f"notebook_{used}", scope[used])
            elif used in scope:
                self.bind(used, scope[used])
        self.statements.append(text if own_name else f"{name} = {text}")
        if own_name and own_name != name:
            self.statements.append(f"{name} = {own_name}")


def as_file(exercise: Exercise, answer: Any) -> bytes:
    """A file that binds the exercise's entry to `answer`, with all that `answer` uses."""
    if exercise.kind == "predict":
        return f"nan, inf = float('nan'), float('inf')\nprediction = {answer!r}\n".encode()
    if not callable(answer):
        raise CourseError(f"Pass the function itself, as in check({exercise.name!r}, my_function).")
    function = plain_function(answer)
    home = function.__module__ if function else "__main__"
    written = [name.partition(":")[2] for name in exercise.written]
    name = getattr(function, "__name__", "")
    if name in written:
        target = name
    elif exercise.entry in (name, *written) or "." in written[0]:
        target = exercise.entry
    else:
        target = written[0]
    file = _File("__main__" if home.startswith("course_lib.") else home, target)
    if target != exercise.entry:  # a kernel alone will do: the stub's code launches it
        file.statements.append(exercise.stub())
    try:
        file.bind(target, answer)
    except (OSError, SyntaxError, TypeError, AttributeError, pickle.PicklingError) as error:
        raise CourseError(
            f"The checker cannot take that from the notebook ({error}). Define it in an ordinary "
            f"cell, or put it in {exercise.file.name}."
        ) from error
    return "\n\n".join(file.statements).encode() + b"\n"
