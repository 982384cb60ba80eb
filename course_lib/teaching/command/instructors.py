"""The subcommands for whoever teaches: `hub`, `report` and `slides`."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from course_lib.teaching import catalog
from course_lib.teaching.display import terminal
from course_lib.teaching.errors import CourseError
from course_lib.teaching.machine import is_installed

HUB = Path("/srv/gpu-course")


def hub(
    names: Annotated[Path | None, typer.Argument(help="A text file, one name a line.")] = None,
    folder: Annotated[Path, typer.Option(help="Where work and passwords are kept.")] = HUB,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    certificate: Annotated[Path | None, typer.Option(help="Serve the network, by HTTPS.")] = None,
    key: Annotated[Path | None, typer.Option(help="The certificate's private key.")] = None,
    ip: Annotated[str | None, typer.Option(help="With a certificate: only this address.")] = None,
    remove_accounts: Annotated[
        bool, typer.Option("--remove-accounts", help="After the course. The work is kept.")
    ] = False,
) -> None:
    """Serve a room with JupyterHub: an account, a password and a workspace for each name."""
    if sys.platform != "linux" or not is_installed("jupyterhub"):
        raise CourseError('A hub needs Linux, and the extra `hub`: pip install ".[hub]"')
    if bool(names) == remove_accounts:
        raise CourseError("Give either a file of names or --remove-accounts.")
    from course_lib.teaching.hub import serving

    if names:
        serving.serve(names, folder, ip, port, certificate, key)
    else:
        serving.remove_accounts(folder)


def spell_out_only(words: Iterable[str]) -> list[str]:
    """Let one --only take several lessons or exercises.

    >>> spell_out_only(["--only", "00", "01", "stretch", "ana", "02"])
    ['--only', '00', '--only', '01', '--only', 'stretch', 'ana', '02']
    """
    names = {exercise.name for exercise in catalog.exercises()}
    spelled: list[str] = []
    for word in words:
        if spelled[-2:-1] == ["--only"] and (re.fullmatch(r"\d\d?(_\w+)?", word) or word in names):
            spelled.append("--only")
        spelled.append(word)
    return spelled


class _ReportCommand(TyperCommand):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        return super().parse_args(context, spell_out_only(words))


def report(
    hand_ins: Annotated[
        list[Path] | None,
        typer.Argument(help="A folder or zip file for each learner. Default: the hub's."),
    ] = None,
    hub: Annotated[Path | None, typer.Option(help="Read the hub in this folder.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Also write this CSV file.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write this heat map.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Exercises or lesson numbers.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep the heat map current.")] = False,
    recheck: Annotated[bool, typer.Option("--recheck", help="Ignore earlier results.")] = False,
    trust_code: Annotated[
        bool, typer.Option("--trust-code", help="Run the code even where it cannot be confined.")
    ] = False,
) -> None:
    """Show who has solved what, and where the room is stuck. The learners' code is confined."""
    from course_lib.teaching.report.reporting import Report

    workspaces = (hub or HUB) / "workspaces" if hub or not hand_ins else None
    try:
        if workspaces:
            next(workspaces.iterdir(), None)
    except PermissionError:
        raise CourseError("Only root can read a hub's workspaces: run this with sudo.") from None
    except FileNotFoundError:
        raise CourseError(f"Name the hand-ins. There is no hub in {hub or HUB}.") from None

    def paths() -> list[Path]:
        return [*(hand_ins or ()), *(sorted(workspaces.iterdir()) if workspaces else ())]

    html = html or (Path("course-report.html") if watch else None)
    chosen = Report(paths, catalog.select(only or ()), csv, html, recheck, trust_code)
    if watch:
        chosen.watch()
    raise typer.Exit(0 if chosen.once() else 1)


def slides(
    lessons: Annotated[
        list[str] | None, typer.Argument(help="Lesson numbers; all by default.")
    ] = None,
    to: Annotated[Path, typer.Option(help="The folder for the decks.")] = Path("slides"),
) -> None:
    """Export each lesson as slides: one HTML file that needs no network."""
    from course_lib.teaching.slides import deck

    chosen = catalog.lessons(lessons or ())
    to.mkdir(parents=True, exist_ok=True)
    with terminal.progress_bar() as bar:
        for lesson in bar.track(chosen, description="exporting"):
            (to / f"{lesson.name}.slides.html").write_text(deck(lesson), encoding="utf-8")
    terminal.console.print(f"The slides are in {to}. Open a deck in a browser; S shows the notes.")


def add_to(app: typer.Typer) -> None:
    panel = "For instructors"
    app.command(rich_help_panel=panel)(hub)
    app.command(rich_help_panel=panel, cls=_ReportCommand)(report)
    app.command(rich_help_panel=panel)(slides)
