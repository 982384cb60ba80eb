"""The calls that a lesson makes."""

import base64
import contextlib
import os
import pickle
import pkgutil
from collections import Counter
from collections.abc import Iterator
from typing import Any

from course_lib.teaching import catalog
from course_lib.teaching.authoring.excerpt import source_of
from course_lib.teaching.checking.checker import check_source
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.helper_files import importing_from
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.runner import import_file
from course_lib.teaching.display import course_map, pages
from course_lib.teaching.errors import CourseError
from course_lib.teaching.languages import prepare_languages
from course_lib.teaching.notebook import cell_source, skipping
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.results import ResultCache

_hints_seen: Counter[str] = Counter()


@contextlib.contextmanager
def _stoppable() -> Iterator[None]:
    """The stop button ends the cell with one line, and not with a traceback of the checker."""
    try:
        yield
    except KeyboardInterrupt:
        raise CourseError("You stopped the check. Run the cell again to restart it.") from None


def setup() -> None:
    """A lesson's first call. With no GPU, kernels go to the simulator; layouts draw themselves.

    Every exercise's file says to run `hint`, so that and `solution` need no import.
    """
    prepare_languages()
    if shell := pages.shell():
        from course_lib.teaching.drawing import register

        shell.run_line_magic("matplotlib", "inline")
        register(shell)
        skipping.install(shell)
        pages.keep_listings_unwrapped()
        for helper in (hint, solution):
            shell.user_ns.setdefault(helper.__name__, helper)


@_stoppable()
def check(name: str, answer: Any = ..., *, run: bool = False) -> Result:
    """Check an exercise's file as it is now, or else `answer`, a function typed in a cell.

    A file that is as it began is "to do", and is not run unless `run` is true.
    """
    exercise, path = catalog.find(name), None
    # The tests set this, since nbval passes a cell that only prints its failure.
    required = os.environ.get("COURSE_REQUIRE") if answer is ... and not run else None
    if answer is ...:
        try:
            workspace = Workspace.find()
        except CourseError as error:
            if required:
                raise
            pages.show(str(error))
            return Result(name, "skipped", str(error))
        path, source = workspace.path(exercise), workspace.read(exercise)
    else:
        source = cell_source.as_file(exercise, answer)

    with pages.progress_bar(f"checking {name}", exercise.runner.time_limit) as advance:
        result = check_source(
            exercise, source, run=run, pictures=bool(pages.shell()), waiting=advance
        )
    if answer is not ...:
        cell_source.point_at_the_cell(result, exercise)
    pages.show(str(result), html=pages.card(result, path))
    _show_evidence(exercise, result)
    if path:
        ResultCache(workspace.cache).remember(exercise, source, result)
    if required and result.status != required:
        raise AssertionError(f"this run requires every check to be {required!r}, but\n{result}")
    return result


def _show_evidence(exercise: Exercise, result: Result) -> None:
    if result.png:
        pages.show("a picture of the failure", png=result.png)
    if result.evidence and exercise.picture:
        draw = exercise.picture
        draw = pkgutil.resolve_name(draw) if isinstance(draw, str) else draw
        # A wrong answer may be anything at all. If it cannot be drawn, the words above must do.
        with contextlib.suppress(Exception):
            evidence = pickle.loads(base64.b64decode(result.evidence))
            pages.show_picture(draw(*evidence), "expected beside yours")


def hint(name: str, level: int | None = None) -> None:
    """Show one more of the three hints each time: a nudge, the idea, nearly the code."""
    exercise = catalog.find(name)
    level = min(_hints_seen[name] + 1, 3) if level is None else level
    text = exercise.hints_up_to(level)
    _hints_seen[name] = level
    more = f'Run `hint("{name}")` again for more.' if level < 3 else f'Next: `solution("{name}")`.'
    pages.show(f"{text}\n\n{more}", markdown=f"{text}\n\n{more}")


def _show_code(code: str) -> None:
    pages.show(code, markdown=f"````python\n{code.rstrip()}\n````")


def solution(name: str) -> None:
    """Show the answer, and why it works.

    >>> solution("who_wins")  # doctest: +ELLIPSIS
    \"""Say what top-k returns (solution)...
    """
    _show_code(catalog.find(name).solution())


def show_source(*things: Any) -> None:
    """Show the code of functions, kernels or classes, or of the library's "module:name"."""
    texts = [source_of(t) if isinstance(t, str) else cell_source.text_of(t) for t in things]
    _show_code("\n\n\n".join(texts))


@_stoppable()
def yours(name: str) -> Any:
    """Your answer to an exercise, to use in the notebook; the finished one until yours passes."""
    exercise = catalog.find(name)
    with contextlib.suppress(CourseError):
        workspace = Workspace.find()
        if course_map.statuses(workspace, [exercise])[exercise] == "passed":
            print(f"Using your {exercise.entry}.")
            with importing_from(workspace.path(exercise).parent):
                return getattr(import_file(workspace.path(exercise)), exercise.entry)
    print(f"Using the course's {exercise.entry} until yours passes its check.")
    return pkgutil.resolve_name(exercise.answer)


@_stoppable()
def progress(lesson: str | int | None = None) -> None:
    """Draw the course map, or list one lesson, and point to the first unsolved exercise."""
    lessons = catalog.lessons([] if lesson is None else [str(lesson)])
    try:
        workspace = Workspace.find()
    except CourseError as error:
        pages.show(str(error))
        return
    course_map.show(workspace, lessons)
