"""Grading a room: each distinct file once, several at a time, and in the background."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Self

from course_lib.teaching.checking.checker import without_running
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result
from course_lib.teaching.report.confined import Waiting
from course_lib.teaching.report.hand_ins import HandIn
from course_lib.teaching.workspace.manifest import digest
from course_lib.teaching.workspace.results import ResultCache

MOST_AT_ONCE = 4
_File = tuple[Exercise, bytes]


@dataclass(frozen=True)
class Mark:
    status: str
    """A check's status, or "missing", or "checking" until there is a verdict."""
    message: str = ""
    likely: tuple[str, ...] = ()
    is_solution: bool = False
    """The file is the shipped solution, unchanged."""


@dataclass(frozen=True)
class Row:
    marks: Mapping[Exercise, Mark] = field(default_factory=dict)
    trouble: str = ""
    """Why the hand-in could not be read. It then has no marks."""


@dataclass(frozen=True)
class Room:
    exercises: Sequence[Exercise]
    rows: Mapping[str, Row]


class Grader:
    def __init__(
        self, check: Callable[[Exercise, bytes, Waiting], Result], cache: ResultCache, recheck: bool
    ) -> None:
        self._check, self._cache, self._recheck = check, cache, recheck
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE))
        self._closed = threading.Event()
        self.jobs: dict[_File, Future[Mark]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)

    def _carry_on(self, _seconds: float) -> None:
        if self._closed.is_set():
            raise KeyboardInterrupt

    def _mark(self, exercise: Exercise, source: bytes) -> Mark:
        result = without_running(exercise, source) if source == exercise.stub().encode() else None
        result = result or (None if self._recheck else self._cache.stored(exercise, source))
        if not result:
            result = self._check(exercise, source, self._carry_on)
            self._cache.remember(exercise, source, result)
        is_solution = digest(source.strip()) == digest(exercise.solution().encode().strip())
        message = "" if result.status == "todo" else result.message
        return Mark(result.status, message, tuple(result.likely), is_solution)

    def room(self, hand_ins: Mapping[str, HandIn], exercises: Sequence[Exercise]) -> Room:
        """What is known now. Checks of new files begin, and those of replaced files are dropped."""
        files = dict.fromkeys(f for theirs in hand_ins.values() for f in theirs.answers.items())
        for replaced in self.jobs.keys() - files:
            self.jobs.pop(replaced).cancel()
        for file in files:
            if file not in self.jobs:
                self.jobs[file] = self._pool.submit(self._mark, *file)

        def mark(hand_in: HandIn, exercise: Exercise) -> Mark:
            if exercise not in hand_in.answers:
                return Mark("missing", f"There is no {exercise.file.name}.")
            job = self.jobs[exercise, hand_in.answers[exercise]]
            return job.result() if job.done() else Mark("checking")

        rows = {
            name: Row(trouble=h.trouble) if h.trouble else Row({e: mark(h, e) for e in exercises})
            for name, h in hand_ins.items()
        }
        return Room(exercises, rows)
