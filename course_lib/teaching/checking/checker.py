"""From a learner's file to a result."""

import contextlib
import importlib.util
from collections.abc import Callable
from pathlib import Path

from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.learner_code import same_program
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.machine import why_unavailable
from course_lib.teaching.migration import has_old_names

FILE_LIMIT = 2**20


def read_answer(path: Path) -> bytes | None:
    """A file's bytes, as far as the checker cares; None if there is no file to read."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(FILE_LIMIT + 1)
    return None


def without_running(
    exercise: Exercise, source: bytes | None, *, run: bool = False
) -> Result | None:
    """The result, where it can be told from the text alone. `run` has even a stub run."""
    if reason := why_unavailable([*exercise.runner.needs, *exercise.needs]):
        return Result(exercise.name, "skipped", reason)
    if source is None:
        return Result(
            exercise.name, "todo", "Its file is missing or unreadable; try `course init`."
        )
    if len(source) > FILE_LIMIT:
        return Result(exercise.name, "failed", f"The file is over {FILE_LIMIT >> 20} MB.")
    try:
        importlib.util.decode_source(source)
    except (UnicodeError, SyntaxError):
        advice = "The file is not in UTF-8, so Python cannot read it. Save it again as UTF-8."
        return Result(exercise.name, "failed", advice)
    if not run and (source == exercise.stub().encode() or same_program(source, exercise.stub())):
        invitation = f'. To see how it fails now: check("{exercise.name}", run=True)'
        return Result(exercise.name, "todo", exercise.title + invitation * bool(exercise.start))
    if has_old_names(source):
        advice = "It uses names that have moved in the library. Run `course init` to update them."
        return Result(exercise.name, "failed", advice)
    return None


def check_source(
    exercise: Exercise,
    source: bytes | None,
    *,
    run: bool = False,
    pictures: bool = False,
    waiting: Callable[[float], None] = lambda seconds: None,
) -> Result:
    """Judge the contents of a file, in a process of its own if it has to be run."""
    if result := without_running(exercise, source, run=run):
        return result
    assert source is not None
    with Supervisor() as supervisor:
        return supervisor.judge(exercise, source, pictures=pictures, waiting=waiting)
