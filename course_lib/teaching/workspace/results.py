"""Remembering results, so that a map or a report checks an unchanged file only once."""

import contextlib
import dataclasses
import functools
import hashlib
import json
from pathlib import Path

import course_lib
from course_lib.teaching.checking.checker import without_running
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.workspace.files import write_whole


@functools.cache
def _library_digest() -> bytes:
    """Any change to the library may change a verdict."""
    sources = sorted(Path(course_lib.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


@dataclasses.dataclass(frozen=True)
class ResultCache:
    """One small file a result. A folder that is missing, damaged or read-only only costs time."""

    folder: Path

    def _entry(self, exercise: Exercise, source: bytes) -> Path:
        key = hashlib.sha256(_library_digest() + source).hexdigest()
        return self.folder / f"{exercise.name}-{key[:32]}.json"

    def remember(self, exercise: Exercise, source: bytes | None, result: Result) -> Result:
        if source is not None and result.how and not result.stopped:  # it was run, to its end
            fields = dataclasses.asdict(dataclasses.replace(result, evidence="", png=""))
            with contextlib.suppress(OSError):
                write_whole(self._entry(exercise, source), json.dumps(fields).encode())
        return result

    def recall(self, exercise: Exercise, source: bytes | None) -> Result | None:
        """The result, if it is known without running the file."""
        return without_running(exercise, source) or self.stored(exercise, source or b"")

    def stored(self, exercise: Exercise, source: bytes) -> Result | None:
        try:
            return Result(**json.loads(self._entry(exercise, source).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def check(self, exercise: Exercise, source: bytes | None, supervisor: Supervisor) -> Result:
        """The known result, or else a new one."""
        known = self.recall(exercise, source)
        return known or self.remember(exercise, source, supervisor.judge(exercise, source or b""))
