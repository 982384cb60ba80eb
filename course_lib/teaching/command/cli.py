"""The `course` command. What only one subcommand needs is imported there, to start quickly."""

import contextlib
import io
import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from course_lib.teaching import catalog
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.command import instructors
from course_lib.teaching.display import course_map, terminal
from course_lib.teaching.display.terminal import console
from course_lib.teaching.errors import CourseError
from course_lib.teaching.workspace import Workspace

app = typer.Typer(
    help="A GPU course: from layouts to an exact, fast top-k. Start with `course init DIR`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Name = Annotated[str, typer.Argument(help="An exercise: its file's name without .py.")]


def _one(name: str) -> Exercise:
    return catalog.find(Path(name).name.removesuffix(".py"))


@app.command()
def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Default: the one here, or ./workspace.")
    ] = None,
) -> None:
    """Make a workspace, or bring one up to date. Your work is never overwritten."""
    workspace = Workspace.for_init(folder)
    terminal.show_upgrade(workspace, workspace.init())


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Open JupyterLab at lesson 00. Other options, such as --no-browser, go to JupyterLab."""
    from course_lib.teaching.command.lab import launch

    launch(Workspace.find(), context.args)


@app.command()
def check(
    names: Annotated[
        list[str] | None, typer.Argument(help="Exercises or lesson numbers; all by default.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print names and statuses.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Check again on each save.")] = False,
    run: Annotated[bool, typer.Option("--run", help="Run untouched files too.")] = False,
) -> None:
    """Check exercises. The exit status is 0 only if all of them pass."""
    workspace, exercises = Workspace.find(), catalog.select(names or ())

    def check_these(chosen: list[Exercise]) -> bool:
        results = terminal.check_all(workspace, chosen, quiet=as_json, run=run)
        if as_json:
            print(json.dumps([{"name": r.name, "status": r.status} for r in results]), flush=True)
        elif len(results) > 1:
            for reason in dict.fromkeys(r.message for r in results if r.status == "skipped"):
                console.print(f"Skipped: {reason}")
            console.print(f"{course_map.tally([result.status for result in results])}.")
        return all(result.status == "passed" for result in results)

    def stamps() -> dict[Exercise, tuple[int, int]]:
        found = {}
        for exercise in exercises:
            with contextlib.suppress(FileNotFoundError):  # editors save by removing and renaming
                status = workspace.path(exercise).stat()
                found[exercise] = (status.st_mtime_ns, status.st_size)
        return found

    checked = before = stamps()
    passed = check_these(exercises)
    if not watch:
        raise typer.Exit(0 if passed else 1)
    print("Watching for saves. Ctrl+C stops.", file=sys.stderr, flush=True)
    while True:
        time.sleep(0.15)
        now = stamps()
        # A file is checked once it has stopped changing, never half written.
        if saved := [e for e in now if checked.get(e) != now[e] == before.get(e)]:
            checked = checked | {exercise: now[exercise] for exercise in saved}
            check_these(saved)
        before = now


@app.command()
def hint(
    name: Name, level: Annotated[int, typer.Argument(min=1, max=3, help="How many hints.")] = 1
) -> None:
    """Show up to three hints: a nudge, the idea, nearly the code."""
    exercise = _one(name)
    console.print(exercise.hints_up_to(level))
    more = f"hint {exercise.name} {level + 1}" if level < 3 else f"solution {exercise.name}"
    console.print(f"\nFor more: course {more}", style="dim")


@app.command()
def solution(name: Name) -> None:
    """Show the answer, and why it works."""
    from rich.syntax import Syntax

    code = _one(name).solution()
    console.print(Syntax(code, "python", theme="ansi_dark").highlight(code), end="")


@app.command()
def reset(
    name: Annotated[
        str, typer.Argument(help="An exercise, or a lesson's number for its notebook.")
    ],
) -> None:
    """Put an exercise or a notebook back as it began. Your version is kept as a backup."""
    stem = Path(name).name.removesuffix(".ipynb")
    what = catalog.lessons([stem])[0] if stem[:1].isdigit() else _one(name)
    backup = Workspace.find().reset(what)
    console.print(f"{what.name} is reset." + (f" Your version: {backup}" if backup else ""))
    console.print("If it is open in JupyterLab, choose File > Reload from Disk.", style="dim")


@app.command()
def progress() -> None:
    """Show the course map, and the first unsolved exercise."""
    workspace, lessons = Workspace.find(), catalog.lessons()
    with terminal.progress_bar() as bar:
        statuses = course_map.statuses(workspace, bar.track(catalog.exercises()))
    console.print(course_map.as_text(workspace, lessons, statuses))


@app.command()
def doctor() -> None:
    """Try each dependency, and say how each lesson will run here."""
    from course_lib.teaching.command.doctor import examine

    raise typer.Exit(0 if examine() else 1)


instructors.add_to(app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console's encoding has a tick mark
    try:
        app(prog_name="course")
    except (CourseError, OSError) as error:
        print(terminal.printable(str(error)), file=sys.stderr)
        sys.exit(2)
