"""Checking many workspaces: each distinct file once, and several learners at a time."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from course_lib.teaching.checking.checker import without_running
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.display import terminal
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.results import ResultCache

Room = dict[str, dict[Exercise, Result]]
"""Each learner's result for each exercise."""
_File = tuple[Exercise, bytes | None]


def by_name(workspaces: Sequence[Workspace]) -> dict[str, Workspace]:
    """Name each workspace by as much of the end of its path as tells them apart.

    >>> list(by_name([Workspace(Path("/room/a/workspace")), Workspace(Path("/room/b"))]))
    ['a', 'b']
    """
    roots = {workspace.root: workspace for workspace in workspaces}
    owners = [root.parent if root.name == "workspace" else root for root in roots]
    paths = owners if len(set(owners)) == len(owners) else list(roots)
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        names = [Path(*path.parts[-depth:]).as_posix() for path in paths]
        if len(set(names)) == len(names):
            break
    return dict(zip(names, roots.values(), strict=True))


def grade(
    learners: Mapping[str, Workspace],
    exercises: Sequence[Exercise],
    cache: ResultCache,
    *,
    recheck: bool = False,
) -> Room:
    files = {name: [(e, space.read(e)) for e in exercises] for name, space in learners.items()}
    results: dict[_File, Result] = {}
    owners: dict[_File, str] = {}
    for name, theirs in files.items():
        for file in theirs:
            if file not in results and file not in owners:
                if known := without_running(*file) if recheck else cache.recall(*file):
                    results[file] = known
                else:
                    owners[file] = name
    interrupted = threading.Event()

    def carry_on(_seconds: float) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt

    def check_files_of(name: str) -> None:
        with Supervisor() as supervisor:
            for exercise, source in (file for file in owners if owners[file] == name):
                result = supervisor.judge(exercise, source or b"", waiting=carry_on)
                results[exercise, source] = cache.remember(exercise, source, result)
                bar.advance(task)

    with terminal.progress_bar() as bar, ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        task = bar.add_task("checking", total=len(owners))
        try:
            list(pool.map(check_files_of, dict.fromkeys(owners.values())))
        finally:
            interrupted.set()
    return {name: {file[0]: results[file] for file in theirs} for name, theirs in files.items()}
