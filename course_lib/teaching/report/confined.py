"""Checking one file of a stranger's, where it can do no harm.

The whole check is inside the confinement, supervisor and compilers' caches included, and each file
gets a new one. A file can therefore lie about itself, but about no other. All that comes out is one
line of JSON.
"""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Callable

from course_lib.teaching import catalog, confinement
from course_lib.teaching.checking.checker import FILE_LIMIT, check_source
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.learner_code import clip
from course_lib.teaching.checking.result import LABELS, Result
from course_lib.teaching.checking.usage import Usage
from course_lib.teaching.migration import migrated

SCRATCH_LIMIT = 2**29
_SPARE_SECONDS, _SPARE_MEGABYTES = 20, 512
"""For the supervisor itself. The limits out here matter only if the file gets the better of it."""
_START = "from course_lib.teaching.report.confined import main; main()"

Waiting = Callable[[float], None]


def _command() -> list[str]:
    rights = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    scratch = ["--size", str(SCRATCH_LIMIT), "--tmpfs"]
    places = [*scratch, "/tmp", "--dev", "/dev", *scratch, "/dev/shm", "--remount-ro", "/dev"]
    return confinement.bubblewrap(*rights, *places, "--remount-ro", "/proc", "--chdir", "/tmp")


def _environment() -> dict[str, str]:
    return confinement.environment() | {"HOME": "/tmp", "USER": "learner"}


def why_not() -> str:
    """Why files cannot be confined on this machine; empty if they can."""
    return confinement.why_not(_command(), _environment())


def check_unconfined(exercise: Exercise, source: bytes, waiting: Waiting) -> Result:
    """Judge a file as it would be after `course init`."""
    if len(source) <= FILE_LIMIT:
        source = migrated(exercise.file.name, source).content
    return check_source(exercise, source, waiting=waiting)


def _result(exercise: Exercise, printed: bytes) -> Result:
    """The verdict in what a check printed, which may be anything."""
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        stopped, status, message, how, *likely = map(str, json.loads(printed.rpartition(b"\n")[2]))
        for known in LABELS:
            if status == known:
                return Result(
                    exercise.name, known, message, how, likely=likely, stopped=bool(stopped)
                )
    last_words = clip(printed[-300:].decode(errors="replace"))
    return Result(exercise.name, "failed", f"The check ended with no verdict. {last_words}".strip())


def check(exercise: Exercise, source: bytes, waiting: Waiting) -> Result:
    """The same as `check_unconfined`, with no network and no files but the installed software."""
    seconds = 2 * exercise.runner.time_limit + _SPARE_SECONDS
    megabytes = exercise.runner.megabytes + _SPARE_MEGABYTES
    with subprocess.Popen(
        [*_command(), sys.executable, "-c", _START, exercise.name],
        env=_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,  # read only at the end, so the pipe's size limits it
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(source)
            usage = Usage(process.pid)
            while process.poll() is None:
                usage.read()
                if usage.seconds > seconds or usage.megabytes > megabytes:
                    return Result(exercise.name, "failed", "It went over the limits of a check.")
                waiting(usage.seconds)
                time.sleep(0.1)
        finally:
            process.kill()
        return _result(exercise, process.stdout.read())


def main() -> None:
    result = check_unconfined(catalog.find(sys.argv[1]), sys.stdin.buffer.read(), lambda _: None)
    parts = [
        "stopped" * result.stopped,
        result.status,
        result.message,
        result.how,
        *result.likely[:3],
    ]
    print(f"\n{json.dumps([clip(part) for part in parts])}", end="")
