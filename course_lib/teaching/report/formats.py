"""A room's results as terminal tables, CSV and HTML. Names and messages always stay text."""

import csv
import io
import itertools
import time
from collections import Counter
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

import jinja2
from rich import box
from rich.table import Table
from rich.text import Text

from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.learner_code import clip
from course_lib.teaching.checking.result import LABELS
from course_lib.teaching.display.pages import COLOURS
from course_lib.teaching.display.terminal import printable
from course_lib.teaching.report.grading import Mark, Room, Row

WIDEST_NAME, WIDEST_MAP = 26, 24
"""In a terminal's columns. Of more exercises than that, it shows only the counts."""


class Look(NamedTuple):
    sign: str
    label: str
    colour: str


LOOKS: dict[str, Look] = {
    **{status: Look(text[0], text[2:], COLOURS[status]) for status, text in LABELS.items()},
    "solution": Look("=", "shipped solution", "#009E73"),
    "missing": Look("?", "missing", "#A66F00"),
    "checking": Look("…", "checking", "#555555"),
}


def _kind(mark: Mark) -> str:
    return "solution" if mark.is_solution and mark.status == "passed" else mark.status


def _reason(mark: Mark) -> str:
    return clip(mark.likely[0] if mark.likely else mark.message, 300, lines=1)


def _place(exercise: Exercise) -> str:
    return f"{exercise.lesson[:2]} {exercise.name}"


@dataclass
class Snag:
    """An exercise that some learners have tried and not got right."""

    exercise: Exercise
    learners: list[str]
    commonest: str


def snags(room: Room) -> list[Snag]:
    """The exercises that anyone fails, those that most fail first."""
    found = []
    for exercise in room.exercises:
        marks = {name: row.marks[exercise] for name, row in room.rows.items() if row.marks}
        if failing := {name: mark for name, mark in marks.items() if mark.status == "failed"}:
            reason, count = Counter(map(_reason, failing.values())).most_common(1)[0]
            found.append(Snag(exercise, list(failing), f"({count} of {len(failing)}) {reason}"))
    return sorted(found, key=lambda snag: -len(snag.learners))


def _text(cell: object) -> Text:
    return cell if isinstance(cell, Text) else Text(printable(str(cell)))


def _signs(row: Row) -> Text:
    looks = [LOOKS[_kind(mark)] for mark in row.marks.values()]
    return Text.assemble(*((look.sign, look.colour) for look in looks))


def _learners(room: Room) -> Table:
    counts = {name: Counter(map(_kind, row.marks.values())) for name, row in room.rows.items()}
    used = {"passed", "failed", "todo"}.union(*counts.values())
    kinds = [kind for kind in LOOKS if kind in used]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    table.add_column("learner", max_width=WIDEST_NAME)
    if with_map := len(room.exercises) <= WIDEST_MAP:
        table.add_column("map", no_wrap=True)
    for look in map(LOOKS.__getitem__, kinds):
        label = look.label.removeprefix("shipped ")
        table.add_column(f"{look.sign}\n{label}", justify="right", no_wrap=True)
    table.add_column("first unsolved")
    for name, row in room.rows.items():
        unsolved = (e for e, m in row.marks.items() if m.status in ("failed", "todo", "missing"))
        last = f"Unreadable. {row.trouble}" if row.trouble else next(map(_place, unsolved), "")
        numbers = ["" if row.trouble else counts[name][kind] for kind in kinds]
        table.add_row(*map(_text, [name, *[_signs(row)] * with_map, *numbers, last]))
    return table


def tables(room: Room) -> list[Table]:
    """One row for each learner; then, if anyone is stuck, one for each of the ten worst snags."""
    learners = _learners(room)
    stuck = Table("stuck on", "failing", "commonest reason", box=box.SIMPLE_HEAD)
    for snag in snags(room)[:10]:
        share = f"{len(snag.learners)} of {len(room.rows)}"
        stuck.add_row(*map(_text, [_place(snag.exercise), share, snag.commonest]))
    for column in (*learners.columns, *stuck.columns):
        column.overflow = "fold"
    return [learners, stuck] if stuck.rows else [learners]


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; after a quote it is text.

    >>> _inert("=1+1"), _inert("a=1")
    ("'=1+1", 'a=1')
    """
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(room: Room) -> str:
    """One row for each learner and exercise, and one for each unreadable hand-in."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    headings = ["learner", "lesson", "exercise", "status", "message", "likely mistake"]
    writer.writerow([*headings, "shipped solution"])
    for name, row in room.rows.items():
        if row.trouble:
            writer.writerow(map(_inert, [name, "", "", "unreadable", row.trouble, "", ""]))
        for exercise, mark in row.marks.items():
            cells = [name, exercise.lesson, exercise.name, mark.status, mark.message]
            writer.writerow(map(_inert, [*cells, " ".join(mark.likely), "yes" * mark.is_solution]))
    return text.getvalue()


def as_html(room: Room, refresh: int = 0) -> str:
    """The heat map, with the snags under it. An open page reloads every `refresh` seconds."""
    template = resources.files(__package__).joinpath("heat_map.html").read_text(encoding="utf-8")
    lessons = itertools.groupby(room.exercises, lambda exercise: exercise.lesson[:2])
    readable = [row.marks for row in room.rows.values() if row.marks]
    return jinja2.Template(template, autoescape=True).render(
        room=room,
        lessons=[(number, len(list(exercises))) for number, exercises in lessons],
        solved=[sum(marks[e].status == "passed" for marks in readable) for e in room.exercises],
        snags=snags(room),
        looks=LOOKS,
        kind=_kind,
        reason=_reason,
        refresh=refresh,
        now=time.strftime("%Y-%m-%d %H:%M:%S"),
    )
