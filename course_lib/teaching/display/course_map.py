"""Where a learner stands: a square for each exercise, and the one to do next."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from course_lib.teaching.checking.exercise import Exercise, Lesson
from course_lib.teaching.checking.result import LABELS, Status
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.display import pages
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.results import ResultCache

Statuses = Mapping[Exercise, Status]


def first_unsolved(statuses: Statuses) -> Exercise | None:
    return next((e for e, status in statuses.items() if status in ("todo", "failed")), None)


def tally(statuses: Sequence[Status]) -> str:
    """How many have each status.

    >>> tally(["todo", "passed", "todo"])
    '1 passed, 2 to do'
    """
    counts = {label[2:]: statuses.count(status) for status, label in LABELS.items()}
    return ", ".join(f"{count} {label}" for label, count in counts.items() if count)


def as_text(workspace: Workspace, lessons: Sequence[Lesson], statuses: Statuses) -> str:
    lines = []
    for lesson in lessons:
        marks = " ".join(LABELS[statuses[exercise]][0] for exercise in lesson.exercises)
        lines.append(f"{lesson.number} {lesson.title:<30} {marks}")
    lines.append(f"{tally(list(statuses.values()))}.")
    lines += workspace.retired(lessons)
    if exercise := first_unsolved(statuses):
        lines.append(f"Next: {exercise.name}, in lesson {exercise.lesson[:2]}.")
    return "\n".join(lines)


def _as_html(workspace: Workspace, lessons: Sequence[Lesson], statuses: Statuses) -> str:
    def square(exercise: Exercise) -> str:
        status = statuses[exercise]
        box = (
            f'<span title="{exercise.name}" style="display:inline-block;width:1.5em;margin:1px;'
            f'text-align:center;color:white;background:{pages.COLOURS[status]}">'
            f"{LABELS[status][0]}</span>"
        )
        if len(lessons) > 1:
            return box
        # One lesson has room for the names; the whole course shows them on hovering.
        name = pages.link(workspace.path(exercise), exercise.name)
        return f'<span style="white-space:nowrap;margin-right:.6em">{box} {name}</span> '

    def notebook(name: str, label: str) -> str:
        return pages.link(workspace.notebook(name), label)

    rows = []
    for lesson in lessons:
        if lesson.opens and len(lessons) > 1:
            rows.append(f"<b>{lesson.opens}</b>")
        title = notebook(lesson.name, f"{lesson.number} {lesson.title}")
        heading = f'<span style="display:inline-block;width:17em">{title}</span>'
        rows.append(heading * (len(lessons) > 1) + "".join(map(square, lesson.exercises)))
    rows.append(f"{tally(list(statuses.values()))}.")
    rows += map(escape, workspace.retired(lessons))
    if exercise := first_unsolved(statuses):
        file = pages.link(workspace.path(exercise), exercise.name)
        where = notebook(exercise.lesson, f"lesson {exercise.lesson[:2]}")
        rows.append(f"<b>Next:</b> {file}, in {where}: {escape(exercise.title)}")
    return "".join(f"<div>{row}</div>" for row in rows)


def statuses(workspace: Workspace, exercises: Iterable[Exercise]) -> Statuses:
    """Only a file that has changed since its last check is run."""
    cache = ResultCache(workspace.cache)
    with Supervisor() as supervisor:
        return {e: cache.check(e, workspace.read(e), supervisor).status for e in exercises}


def show(workspace: Workspace, lessons: Sequence[Lesson]) -> None:
    """Show the map in a notebook."""
    exercises = [exercise for lesson in lessons for exercise in lesson.exercises]
    with pages.progress_bar("checking your files", len(exercises)) as advance:

        def counted() -> Iterator[Exercise]:
            for done, exercise in enumerate(exercises):
                advance(done)
                yield exercise

        found = statuses(workspace, counted())
    pages.show(as_text(workspace, lessons, found), html=_as_html(workspace, lessons, found))
