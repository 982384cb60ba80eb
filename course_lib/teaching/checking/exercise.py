"""What a catalog entry holds. docs/authoring.md shows how to write one."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from course_lib.teaching import material
from course_lib.teaching.checking.runner import Runner, equal
from course_lib.teaching.errors import CourseError

Kind = Literal["write", "predict", "bug", "budget"]
KINDS: dict[Kind, str] = {
    "write": "write it",
    "predict": "predict it",
    "bug": "find the bug",
    "budget": "meet the budget",
}


@dataclass(frozen=True, init=False)
class Mistake:
    """A typical wrong answer, written as a change to the solution, and a sentence about it.

    Give `(old, new)` pairs of text, or `code` that replaces the definitions of the same name, or,
    for a prediction, the wrong `value`.

    >>> Mistake("Off by one.", ("n + 1", "n")).apply("limit = n + 1\\n")
    'limit = n\\n'
    """

    why: str
    swaps: tuple[tuple[str, str], ...]
    code: str
    value: Any

    def __init__(self, why: str, *swaps: tuple[str, str], code: str = "", value: Any = ...):
        self.__dict__.update(why=why, swaps=swaps, code=inspect.cleandoc("\n" + code), value=value)

    def apply(self, solution: str) -> str:
        """The text of `solution` with this mistake in it. Its module docstring is left alone."""
        tree, lines = ast.parse(solution), solution.splitlines(keepends=True)
        start = tree.body[0].end_lineno if ast.get_docstring(tree) else 0
        header, body = "".join(lines[:start]), "".join(lines[start:])
        for old, new in self.swaps:
            if body.count(old) != 1:
                raise ValueError(f"{old!r} is in the solution {body.count(old)} times, not once")
            body = body.replace(old, new)
        if self.code:
            body = _redefine(body, self.code)
        if self.value is not ...:
            right = ast.literal_eval(ast.parse(body).body[-1].value)  # type: ignore[attr-defined]
            wrong = right | self.value if isinstance(right, dict) else self.value
            body = f"prediction = {wrong!r}\n"
        return header + body


def _redefine(body: str, code: str) -> str:
    """Put `code` where the first definition that it replaces stood, and drop the others."""
    names = {node.name for node in ast.parse(code).body if hasattr(node, "name")}
    replaced: list[Any] = [n for n in ast.parse(body).body if getattr(n, "name", "") in names]
    if not replaced:
        raise ValueError(f"the solution defines none of {sorted(names)}")
    lines = body.splitlines()
    for node in reversed(replaced):
        first = min(part.lineno for part in [node, *node.decorator_list])
        lines[first - 1 : node.end_lineno] = [code] if node is replaced[0] else []
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Budget:
    """A right answer may spend at most `limit` (or `limit(*case)`): `cost(actual, *case)`."""

    unit: str
    limit: float | Callable[..., float]
    cost: Callable[..., float]

    def allows(self, case: tuple[Any, ...]) -> float:
        return self.limit(*case) if callable(self.limit) else self.limit

    def account(self, cost: float, limit: float) -> str:
        return f"{self.unit}: {round(cost, 4):,.10g}, where {limit:,.10g} may be spent"


@dataclass(eq=False)
class Exercise:
    """One exercise. `answer` is "module:name", so that nothing is imported until it is checked."""

    name: str
    _: KW_ONLY
    title: str
    statement: str
    answer: str
    hints: tuple[str, str, str]
    why: str
    mistakes: Sequence[Mistake]
    kind: Kind = "write"

    # The learner's file.
    writes: Sequence[str] = ()
    shows: Sequence[str] = ()
    imports: Sequence[str] = ()
    start: Mistake | None = None
    forbids: Sequence[str] = ()

    # How it is judged.
    cases: Callable[[], Any] = tuple
    extra_cases: Sequence[tuple[Any, ...]] = ()
    max_examples: int = 60
    observe: Callable[..., Any] | None = None
    reference: Callable[..., Any] | None = None
    same: Callable[[Any, Any], bool] | None = equal
    law: Callable[..., object] | None = None
    raises: tuple[type[Exception], ...] = ()
    budget: Budget | None = None
    runner: Runner = field(default_factory=Runner)
    needs: Sequence[str] = ()

    # How a failure is shown.
    describe: Callable[..., str] | None = None
    picture: Callable[..., Any] | str | None = None

    lesson: str = field(default="", init=False)

    def __post_init__(self) -> None:
        self.statement = inspect.cleandoc(self.statement)
        self.why = inspect.cleandoc(self.why)
        if self.kind == "bug" and self.start is None:
            self.start = self.mistakes[0]

    @property
    def entry(self) -> str:
        """The name that the checker looks up in the learner's file."""
        return "prediction" if self.kind == "predict" else self.answer.partition(":")[2]

    def qualified(self, name: str) -> str:
        """`name` as "module:name"; a bare name is in the answer's module."""
        return name if ":" in name else f"{self.answer.partition(':')[0]}:{name}"

    @property
    def written(self) -> list[str]:
        """The finished definitions that the learner writes again, each as "module:name"."""
        return [self.qualified(name) for name in self.writes or [self.answer]]

    @property
    def file(self) -> Path:
        """Its file, relative to exercises/ or solutions/."""
        return Path(self.lesson, f"{self.name}.py")

    def hints_up_to(self, level: int) -> str:
        if level not in (1, 2, 3):
            raise CourseError(f"Hints have the levels 1, 2 and 3, not {level!r}.")
        hints = enumerate(self.hints[:level], start=1)
        return "\n\n".join(f"Hint {n} of 3: {inspect.cleandoc(hint)}" for n, hint in hints)

    def stub(self) -> str:
        return (material.EXERCISES / self.file).read_text(encoding="utf-8")

    def solution(self) -> str:
        return (material.SOLUTIONS / self.file).read_text(encoding="utf-8")


@dataclass(frozen=True)
class Lesson:
    """A notebook's name (such as "01_shapes_and_strides"), its title and its exercises in order."""

    name: str
    title: str
    exercises: Sequence[Exercise]
    opens: str = ""
    """The heading of the part of the course that starts with this lesson, if one does."""

    @staticmethod
    def named(name: str) -> Lesson:
        """The lesson that its folder in `course_lib/lessons` defines."""
        lesson: Lesson = import_module(f"course_lib.lessons.l{name}.exercises").LESSON
        return lesson

    def __post_init__(self) -> None:
        for exercise in self.exercises:
            exercise.lesson = self.name

    @property
    def number(self) -> str:
        return self.name[:2]
