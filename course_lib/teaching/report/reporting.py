"""The report, once or all through a class."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import platformdirs

from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.display import terminal
from course_lib.teaching.errors import CourseError
from course_lib.teaching.report import confined, formats, hand_ins
from course_lib.teaching.report.grading import Grader, Room
from course_lib.teaching.report.hand_ins import HandIn
from course_lib.teaching.workspace.files import write_whole
from course_lib.teaching.workspace.results import ResultCache

PAUSE = 3
"""Seconds between two looks at a watched room."""


@dataclass(frozen=True)
class Report:
    paths: Callable[[], Iterable[Path]]
    exercises: Sequence[Exercise]
    csv: Path | None
    html: Path | None
    recheck: bool
    trust_code: bool

    def _grader(self) -> Grader:
        if any(path and path.is_dir() for path in (self.csv, self.html)):
            raise CourseError("--csv and --html take the name of a file, not of a folder.")
        check = confined.check
        if reason := confined.why_not():
            if not self.trust_code:
                raise CourseError(
                    f"The learners' code cannot be confined here: {reason}. If you trust all of it "
                    "with your files and your network, pass --trust-code."
                )
            print("The learners' code runs with your rights.", file=sys.stderr)
            check = confined.check_unconfined
        # The instructor's own: what a learner's workspace remembers is neither read nor changed.
        cache = ResultCache(platformdirs.user_cache_path("course-lib") / "results")
        return Grader(check, cache, self.recheck)

    def _read(self) -> dict[str, HandIn]:
        outputs = [path.absolute() for path in (self.csv, self.html) if path]
        named = hand_ins.by_name(path for path in self.paths() if path.absolute() not in outputs)
        return {name: hand_ins.read(path, self.exercises) for name, path in named.items()}

    def _publish(self, room: Room, refresh: int = 0) -> None:
        if self.csv:
            text = formats.as_csv(room)
            write_whole(self.csv, text.encode("utf-8-sig", "replace"))  # as Excel needs
        if self.html:
            write_whole(self.html, formats.as_html(room, refresh).encode("utf-8", "replace"))
        for table in formats.tables(room):
            terminal.console.print(table, soft_wrap=False)

    def once(self) -> bool:
        """Print the tables and write the files. Returns whether every hand-in could be read."""
        with self._grader() as grader, terminal.progress_bar() as bar:
            if not (handed_in := self._read()):
                raise CourseError("There is no hand-in to report on.")
            grader.room(handed_in, self.exercises)
            jobs = grader.jobs.values()
            for job in bar.track(as_completed(jobs), len(jobs), description="checking"):
                job.result()
            room = grader.room(handed_in, self.exercises)
        self._publish(room)
        return not any(row.trouble for row in room.rows.values())

    def watch(self) -> NoReturn:
        """Publish again whenever a mark changes, until interrupted."""
        published = None
        with self._grader() as grader:
            while True:
                room = grader.room(self._read(), self.exercises)
                if room != published:
                    terminal.console.clear()
                    self._publish(published := room, refresh=PAUSE)
                    print(f"Keeping {self.html} current. Ctrl+C stops.", flush=True)
                time.sleep(PAUSE)
