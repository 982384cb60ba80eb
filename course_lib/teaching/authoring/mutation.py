"""Mutation testing: does a check notice every small change to its solution?

Cosmic Ray makes most of the changes, and the exercise's own check judges each one. A *survivor*
still passes. Either the check needs a better case, or the change makes no difference, and then the
lesson's `equivalent.toml` says why.
"""

import ast
import re
import tomllib
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from course_lib.teaching import material
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.supervisor import Supervisor

# The slips that people make. Cosmic Ray would also turn each `+` into eleven other operators.
_SLIPS = re.compile(
    r"BinaryOperator_(Add_Sub|Sub_Add|Mul_Add|Div_Mul|FloorDiv_Mod|Mod_FloorDiv|Pow_Mul"
    r"|BitAnd_BitOr|BitOr_BitAnd|BitXor_BitOr|LShift_RShift|RShift_LShift)$"
    r"|ComparisonOperator_(Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt|Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is)$"
    r"|UnaryOperator_Delete|AddNot|With(True|False|And|Or|Break|Continue)|Number|ZeroIteration"
)


class Mutant(NamedTuple):
    line: str
    """The line that was changed, as it now reads."""
    source: str


def _lines_to_write(exercise: Exercise) -> set[int]:
    """The solution's lines that are the learner's work, counted from 0."""
    written = {name.partition(":")[2] for name in exercise.written}
    named: dict[str, ast.stmt] = {}
    for node in ast.parse(exercise.solution()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            named[node.name] = node
            named |= {f"{node.name}.{m.name}": m for m in node.body if hasattr(m, "name")}
    theirs = [node for name, node in named.items() if name in written or name.startswith("_")]
    return {line for node in theirs for line in range(node.lineno, node.end_lineno or 0)}


def _slips(solution: str) -> Iterator[str]:
    """The solution with one operator, number or condition changed."""
    for name in filter(_SLIPS.search, operator_names()):
        occurrence = 0
        while source := mutate_code(solution, get_operator(name)(), occurrence):
            occurrence += 1
            yield source


def _omissions(solution: str) -> Iterator[str]:
    """The solution with one call left out: in a kernel, often a barrier, a wait or a fence."""
    for node in ast.walk(ast.parse(solution)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            lines = solution.splitlines(keepends=True)
            left_out = f"{' ' * node.col_offset}pass  # {lines[node.lineno - 1].lstrip()}"
            lines[node.lineno - 1 : node.end_lineno] = [left_out]
            yield "".join(lines)


def mutants(exercise: Exercise) -> Iterator[Mutant]:
    """Each slip and each omission in what the learner writes.

    No exercise asks for `zip` to be strict, so that is left alone.
    """
    solution, wanted = exercise.solution(), _lines_to_write(exercise)
    for source in chain(_slips(solution), _omissions(solution)):
        pairs = enumerate(zip(solution.splitlines(), source.splitlines(), strict=False))
        changed = [(number, new) for number, (old, new) in pairs if new != old]
        if changed and changed[0][0] in wanted and "strict=False" not in changed[0][1]:
            yield Mutant(" ".join(changed[0][1].split()), source)


def equivalent(exercise: Exercise) -> set[str]:
    """The changed lines that leave an answer right. The file lists them under their reasons."""
    path = material.LESSONS / f"l{exercise.lesson}" / "equivalent.toml"
    known = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {line for lines in known.get(exercise.name, {}).values() for line in lines}


def fates(exercise: Exercise, supervisor: Supervisor) -> Iterator[tuple[str, Mutant]]:
    """Each mutant, as "killed", "equivalent" or "survived"."""
    if supervisor.judge(exercise, exercise.solution().encode()).status != "passed":
        raise RuntimeError(f"the solution of {exercise.name} fails, so every mutant would too")
    excused = equivalent(exercise)
    for mutant in mutants(exercise):
        if supervisor.judge(exercise, mutant.source.encode()).status != "passed":
            yield "killed", mutant
        else:
            yield "equivalent" if mutant.line in excused else "survived", mutant
