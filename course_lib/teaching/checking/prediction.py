"""Judging a prediction: a value that the learner works out by hand."""

import ast
import pkgutil
from pathlib import Path
from typing import Any

from course_lib.teaching.checking import learner_code
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.runner import Failed, equal, import_file
from course_lib.teaching.checking.trials import Outcome

_HOW = "compared with what the code really gives"


def _read(path: Path) -> Any:
    for node in ast.walk(ast.parse(path.read_bytes(), str(path))):
        is_float = isinstance(node, ast.Call) and ast.unparse(node.func) == "float"
        if isinstance(node, ast.Call | ast.Import | ast.ImportFrom) and not is_float:
            message = "A prediction is worked out by hand: write plain values, with no calls."
            raise Failed(message, line=node.lineno)
    module = import_file(path)
    if not hasattr(module, "prediction"):
        raise Failed("Your file does not set `prediction`.")
    return module.prediction


def _agrees(truth: Any, guess: Any) -> bool:
    """As `equal`, but a list will do for a tuple, and the other way round."""
    if isinstance(truth, list | tuple) and isinstance(guess, list | tuple):
        return len(truth) == len(guess) and all(map(_agrees, truth, guess))
    return equal(truth, guess)


def _by_question(value: Any, truth: Any) -> dict[Any, Any]:
    return value if isinstance(truth, dict) and isinstance(value, dict) else {"prediction": value}


def verdict(exercise: Exercise, path: Path) -> Result:
    """Say which answers are wrong, but not what the right ones are."""
    read = Outcome.of(_read, path)
    if read.error:
        lines = learner_code.quote_lines(path, learner_code.own_lines(read.error, path))
        message = learner_code.explain(read.error)
        return Result(exercise.name, "failed", message, _HOW, traceback=lines)

    truth = pkgutil.resolve_name(exercise.answer)()
    right, guesses = _by_question(truth, truth), _by_question(read.value, truth)
    blank = [question for question in right if guesses.get(question) is ...]
    wrong = [q for q in right if q not in blank and not _agrees(right[q], guesses.get(q, ...))]
    if wrong:
        message = "That is not what happens."
        if len(right) > 1:
            message = f"Not right yet: {len(wrong)} of your {len(right)} answers."
        yours = [f"{q}: {guesses[q]!r}" if q in guesses else f"{q}: missing" for q in wrong]
        likely = [
            mistake.why
            for mistake in exercise.mistakes
            if any(
                question in wrong and _agrees(value, guesses.get(question, ...))
                for question, value in _by_question(mistake.value, truth).items()
            )
        ]
        actual = learner_code.clip("\n".join(yours))
        return Result(exercise.name, "failed", message, _HOW, actual=actual, likely=likely)
    if blank or read.value is ...:
        return Result(exercise.name, "todo", f"Still open: {', '.join(map(str, blank))}.")
    return Result(exercise.name, "passed", "Your prediction is right.", _HOW)
