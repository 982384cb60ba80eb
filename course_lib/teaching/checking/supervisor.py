"""Running the worker under limits on time, memory and output, so that no file harms the caller.

The time that counts is the check's own, so a busy machine makes a verdict late but never wrong.
"""

import contextlib
import json
import linecache
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import psutil

import course_lib
from course_lib.teaching.checking import learner_code
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.runner import Runner
from course_lib.teaching.checking.usage import Usage, family

OUTPUT_LIMIT = 16 * 2**20
_START = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from course_lib.teaching.checking.worker import main; main()"
)


class Supervisor:
    """Owns one worker, started on demand and replaced when it dies.

    A worker goes on to the next file of the same language, which saves importing torch again, but
    only while the files pass or are `trusted`: a wrong one may have left anything behind. Even a
    right one may have, so a failure stands only if a fresh worker finds it. Two learners never
    share a supervisor.

    Without `diagnose`, a failure is not compared with the listed mistakes, which takes longer
    than finding it.
    """

    def __init__(self, *, trusted: bool = False, diagnose: bool = True) -> None:
        self._trusted, self._diagnose = trusted, diagnose
        self._purpose: tuple[str, int] | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        self._output = Path(self._folder.name, "output")
        self._worker: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop()
        self._folder.cleanup()

    def judge(
        self,
        exercise: Exercise,
        source: bytes,
        *,
        pictures: bool = False,
        waiting: Callable[[float], None] = lambda seconds: None,
    ) -> Result:
        """Judge a snapshot of a file. `waiting` is told the seconds used, many times a second."""
        scratch = Path(tempfile.mkdtemp(dir=self._folder.name))
        path = scratch / "yours" / exercise.file.name
        path.parent.mkdir()
        path.write_bytes(source)
        purpose = (exercise.runner.language, exercise.runner.megabytes)
        if purpose != self._purpose:
            self._stop()
            self._purpose = purpose
        second_hand = self._worker is not None and not self._trusted
        result = self._ask(exercise, path, scratch, pictures, waiting)
        if second_hand and result.status != "passed":
            return self.judge(exercise, source, pictures=pictures, waiting=waiting)
        return result

    def _ask(
        self,
        exercise: Exercise,
        path: Path,
        scratch: Path,
        pictures: bool,
        waiting: Callable[[float], None],
    ) -> Result:
        worker = self._worker = self._worker or self._start()
        job = dict(lesson=exercise.lesson, name=exercise.name, path=str(path), scratch=str(scratch))
        options = dict(pictures=pictures, diagnose=self._diagnose)
        usage = Usage(worker.pid)
        assert worker.stdin
        with contextlib.suppress(OSError):  # a worker that has died is reported below
            worker.stdin.write(json.dumps(job | options).encode() + b"\n")

        while not (scratch / "answer").exists():
            usage.read()
            if reason := self._reason_to_stop(worker, exercise.runner, usage):
                self._stop()
                return _post_mortem(exercise, reason, path, scratch)
            waiting(usage.seconds)
            time.sleep(0.02)
        answer = json.loads((scratch / "answer").read_text())
        result = Result(**answer["result"])
        if answer["spent"] or not (result.status == "passed" or self._trusted):
            self._stop()
        return result

    def _start(self) -> "subprocess.Popen[bytes]":
        environment = os.environ | {"HYPOTHESIS_STORAGE_DIRECTORY": self._folder.name}
        environment["PYTHONHASHSEED"] = "0"  # the same file gets the same verdict
        environment.setdefault("OMP_NUM_THREADS", "1")  # the cases are small, and idle threads spin
        environment.pop("TRITON_INTERPRET", None)  # the runner decides
        if search_path := environment.get("PYTHONPATH"):
            folders = map(os.path.abspath, search_path.split(os.pathsep))
            environment["PYTHONPATH"] = os.pathsep.join(folders)
        with open(self._output, "wb") as output:
            return subprocess.Popen(
                [sys.executable, "-c", _START, str(Path(course_lib.__file__).parent.parent)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=self._folder.name,
                env=environment,
                start_new_session=True,
            )

    def _stop(self) -> None:
        if not self._worker:
            return
        for process in family(self._worker.pid) if self._worker.returncode is None else ():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._worker.communicate()
        self._worker = None

    def _reason_to_stop(
        self, worker: "subprocess.Popen[bytes]", runner: Runner, usage: Usage
    ) -> str:
        if (code := worker.poll()) is not None:
            cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            last_words = learner_code.clip(self._output.read_text(errors="replace")[-400:])
            return f"Python crashed or was ended while running your code ({cause}). {last_words}"
        limit = runner.time_limit
        if usage.working > limit:
            return (
                f"Your code was stopped after {limit:g} seconds. Is a loop endless? If this "
                f"machine is just slow, set COURSE_PATIENCE={3 * limit / runner.seconds:g} to "
                "allow three times as long."
            )
        if usage.asleep > limit:
            return f"Your code was stopped after {limit:g} seconds asleep. What does it wait for?"
        if self._output.stat().st_size > OUTPUT_LIMIT:
            return f"Your code printed more than {OUTPUT_LIMIT >> 20} MB. Is a loop endless?"
        if usage.megabytes > runner.megabytes:
            return f"Your code was stopped for using over {runner.megabytes:,} MB of memory."
        return ""


def _post_mortem(exercise: Exercise, reason: str, path: Path, scratch: Path) -> Result:
    """Piece together what the worker was doing from the notes that it left."""

    def notes(name: str) -> str:
        return (scratch / name).read_text(errors="replace") if (scratch / name).exists() else ""

    def latest(name: str) -> str:
        whole = notes(name).split("\n")[:-1]
        return json.loads(whole[-1]) if whole else ""

    with contextlib.suppress(ValueError):
        return Result(**json.loads(notes("verdict")))
    crashed_at = re.findall(rf'{path.name}", line (\d+)', notes("crash"))
    lines = crashed_at[::-1] or notes("lines").split()[-1:]
    linecache.checkcache(str(path))
    return Result(
        exercise.name,
        "failed",
        reason.strip(),
        f"ran as {exercise.runner.language}, and did not finish",
        case=latest("cases"),
        printed=latest("printed"),
        traceback=learner_code.quote_lines(path, map(int, lines)),
        stopped=True,
    )
