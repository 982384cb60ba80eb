"""Results and progress in a terminal. Nothing that a learner wrote is read as markup."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from course_lib.teaching.checking.checker import without_running
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result, Status
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.results import ResultCache
from course_lib.teaching.workspace.upgrade import Upgrade

STYLES: dict[Status, str] = {
    "passed": "bold blue",
    "failed": "bold red",
    "todo": "dim",
    "skipped": "magenta",
}
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    r"""`text` without the control characters that could steer a terminal.

    >>> printable("a\x1b[2Jb")
    'a?[2Jb'
    """
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def progress_bar() -> Progress:
    """On stderr, only in a terminal, and gone when the work is done."""
    stderr = Console(stderr=True)
    columns: list[Any] = [
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    ]
    return Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal)


def show(result: Result, where: str = "", *, brief: bool = False) -> None:
    """Print a result: in one line if it is `brief`, and otherwise in full."""
    heading, _, rest = printable(str(result)).partition("\n")
    console.print(Text(heading, STYLES[result.status]), Text(where, "dim"))
    if not brief:
        console.print(re.sub(r'check\("(\w+)", run=True\)', r"course check --run \1", rest))


def show_upgrade(workspace: Workspace, done: Upgrade) -> None:
    """Say what `course init` did, and name every file that the learner may look for."""
    lines = [f"{workspace.root}: {len(done.added)} added, {len(done.refreshed)} refreshed."]
    lines += [f"Updated the library's names in {name}." for name in done.migrated]
    lines += [f"Backed up {name} as {backup}." for name, backup in done.backups.items()]
    for name in done.kept:
        again = Path(name).stem if name.endswith(".py") else Path(name).name[:2]
        lines.append(f"Kept your {name}. `course reset {again}` gives you this release's.")
    for name, theirs in done.set_aside.items():
        lines.append(f"{name} has been rewritten. Your copy is beside it, as {Path(theirs).name}.")
    for name in done.unreadable:
        lines.append(
            f"Could not read all of {name}, which may use names that have moved. "
            "Mend its syntax or its permissions, and run this again."
        )
    lines += workspace.retired()
    lines.append(f"To open it, go to {workspace.root.resolve()} and run `course lab`.")
    console.print(printable("\n".join(lines)))


def check_all(
    workspace: Workspace, exercises: Sequence[Exercise], *, quiet: bool, run: bool
) -> list[Result]:
    """Check each file afresh, printing the results as they come unless `quiet`."""
    results, cache = [], ResultCache(workspace.cache)
    with Supervisor() as supervisor:
        for done, exercise in enumerate(exercises):
            source = workspace.read(exercise)
            if not (result := without_running(exercise, source, run=run)):
                with progress_bar() as bar:
                    bar.add_task(exercise.name, total=len(exercises), completed=done)
                    result = supervisor.judge(exercise, source or b"")
                cache.remember(exercise, source, result)
            results.append(result)
            if not quiet:
                where = workspace.path(exercise).relative_to(workspace.root).as_posix()
                show(result, where, brief=len(exercises) > 1 and result.status != "failed")
    return results
