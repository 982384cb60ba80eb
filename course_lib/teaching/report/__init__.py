"""`course report`: who has solved what, and where the room is stuck."""

import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.display import terminal
from course_lib.teaching.errors import CourseError
from course_lib.teaching.report import formats, grading
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.files import write_whole
from course_lib.teaching.workspace.results import ResultCache

WARNING = "This runs the learners' code with your rights. It is not a sandbox."


def run(
    folders: Sequence[Path],
    exercises: Sequence[Exercise],
    *,
    csv: Path | None,
    html: Path | None,
    recheck: bool,
) -> bool:
    """Print the table and write the files. Returns whether every folder could be read."""
    if any(path and path.is_dir() for path in (csv, html)):
        raise CourseError("--csv and --html take the name of a file, not of a folder.")
    workspaces, complete = [], True
    for folder in folders:
        try:
            workspaces.append(Workspace.at(folder))
        except (CourseError, OSError) as error:
            print(terminal.printable(f"Left out: {error}"), file=sys.stderr)
            complete = False
    if not workspaces:
        raise CourseError("There is no workspace to report on.")
    print(WARNING, file=sys.stderr)

    # The instructor's own cache: what a learner's workspace remembers is neither read nor changed.
    cache = ResultCache(platformdirs.user_cache_path("course-lib") / "results")
    room = grading.grade(grading.by_name(workspaces), exercises, cache, recheck=recheck)
    for table in formats.tables(room):
        terminal.console.print(table, soft_wrap=False)
    if csv:
        write_whole(csv, formats.as_csv(room).encode("utf-8-sig", "replace"))  # as Excel needs
    if html:
        write_whole(html, formats.as_html(room).encode("utf-8", "replace"))
    return complete
