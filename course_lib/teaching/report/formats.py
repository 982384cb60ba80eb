"""A room's results as terminal tables, CSV and HTML. Names and messages always stay text."""

import csv
import io
import itertools
from collections import Counter
from dataclasses import dataclass
from html import escape

from rich import box
from rich.table import Table
from rich.text import Text

from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.learner_code import clip
from course_lib.teaching.checking.result import LABELS, Result
from course_lib.teaching.display.course_map import first_unsolved
from course_lib.teaching.display.pages import COLOURS
from course_lib.teaching.display.terminal import printable
from course_lib.teaching.report.grading import Room


@dataclass
class Snag:
    """An exercise that some learners have tried and not got right."""

    exercise: Exercise
    learners: list[str]
    commonest: str


def _reason(result: Result) -> str:
    return clip(result.likely[0] if result.likely else result.message, 300, lines=1)


def _exercises(room: Room) -> list[Exercise]:
    return list(next(iter(room.values())))


def snags(room: Room) -> list[Snag]:
    """The exercises that anyone fails, those that most fail first."""
    found = []
    for exercise in _exercises(room):
        failing = [name for name, results in room.items() if results[exercise].status == "failed"]
        reasons = Counter(_reason(room[name][exercise]) for name in failing)
        if failing:
            found.append(Snag(exercise, failing, reasons.most_common(1)[0][0]))
    return sorted(found, key=lambda snag: -len(snag.learners))


def tables(room: Room) -> list[Table]:
    """One row for each learner; then, if anyone is stuck, one for each of the ten worst snags."""

    def add(table: Table, *cells: object) -> None:
        table.add_row(*(Text(printable(str(cell))) for cell in cells))

    headings = [label[2:] for label in LABELS.values()]
    learners = Table("learner", *headings, "first unsolved", box=box.SIMPLE_HEAD)
    for name, results in room.items():
        statuses = {exercise: result.status for exercise, result in results.items()}
        counts, next_up = Counter(statuses.values()), first_unsolved(statuses)
        place = f"{next_up.lesson[:2]} {next_up.name}" if next_up else ""
        add(learners, name, *(counts[status] for status in LABELS), place)

    stuck = Table("stuck on", "failing", "commonest reason", box=box.SIMPLE_HEAD)
    for snag in snags(room)[:10]:
        place = f"{snag.exercise.lesson[:2]} {snag.exercise.name}"
        add(stuck, place, f"{len(snag.learners)} of {len(room)}", snag.commonest)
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
    """One row for each learner and exercise."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(["learner", "lesson", "exercise", "status", "message", "likely mistake"])
    for name, results in room.items():
        for exercise, result in results.items():
            message = "" if result.status == "todo" else result.message
            row = [name, exercise.lesson, exercise.name, result.status, message]
            writer.writerow(map(_inert, [*row, " ".join(result.likely)]))
    return text.getvalue()


_STYLE = """
body { font: 14px system-ui, sans-serif; margin: 2em }
table { border-spacing: 1px }
th { text-align: left; font-weight: normal; white-space: nowrap }
.map td { min-width: 1.4em; text-align: center }
.map tbody th { position: sticky; left: 0; background: white; padding-right: .6em }
.lesson { border-bottom: 2px solid; font-weight: bold }
.name { writing-mode: vertical-rl; text-align: right }
.snags td, .snags th { padding: .2em 1em .2em 0; vertical-align: top }
.snags th { font-weight: bold }
""" + "".join(
    f".{status} {{ background: {colour}; color: white }}\n" for status, colour in COLOURS.items()
)


def as_html(room: Room) -> str:
    """A page that needs no network and no scripts: the heat map, and the snags under it."""
    exercises = _exercises(room)
    lessons = "".join(
        f'<th class="lesson" colspan="{len(list(group))}">{lesson[:2]}</th>'
        for lesson, group in itertools.groupby(exercises, lambda exercise: exercise.lesson)
    )
    names = "".join(f'<th class="name">{exercise.name}</th>' for exercise in exercises)
    rows = ""
    for name, results in room.items():
        cells = "".join(
            f'<td class="{r.status}" title="{escape(f"{e.name}: {_reason(r)}")}">'
            f"{LABELS[r.status][0]}</td>"
            for e, r in results.items()
        )
        rows += f"<tr><th>{escape(name)}</th>{cells}</tr>\n"
    solved = [sum(results[e].status == "passed" for results in room.values()) for e in exercises]
    totals = "".join(
        f'<td style="background:rgba(86,180,233,{n / len(room):.2f})">{n}</td>' for n in solved
    )
    legend = " ".join(
        f'<span class="{s}">&nbsp;{label}&nbsp;</span>' for s, label in LABELS.items()
    )
    stuck = "".join(
        f"<tr><td>{snag.exercise.name}</td><td>{escape(snag.commonest)}</td>"
        f"<td>{escape(', '.join(snag.learners))}</td></tr>\n"
        for snag in snags(room)
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Course report</title>
<style>{_STYLE}.todo {{ background: #eee; color: #666 }}</style>
<h1>Who has solved what</h1>
<p>{legend} Hover over a cell for its message.</p>
<table class="map"><thead><tr><td></td>{lessons}</tr><tr><td></td>{names}</tr></thead>
<tbody>{rows}<tr><th><b>solved by</b></th>{totals}</tr></tbody></table>
<h2>Where the room is stuck</h2>
<table class="snags"><tr><th>exercise</th><th>commonest reason</th><th>who</th></tr>
{stuck or '<tr><td colspan="3">Nobody has a failing answer.</td></tr>'}</table>
</html>
"""
