"""The process that runs learners' code.

It reads one job a line from stdin and answers through files in the job's scratch folder, since the
learner's code may do anything to stdout. `supervisor` is the other side.
"""

import dataclasses
import faulthandler
import json
import os
import queue
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from course_lib.teaching.checking import prediction
from course_lib.teaching.checking.exercise import Lesson
from course_lib.teaching.checking.helper_files import importing_from, unpack_helpers
from course_lib.teaching.checking.learner_code import Printed, clip
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.trials import Judge


def _read_jobs(descriptor: int, jobs: "queue.Queue[dict[str, Any]]") -> None:
    with open(descriptor, "rb", buffering=0) as pipe:
        for line in pipe:
            jobs.put(json.loads(line))
    os._exit(0)  # The supervisor has gone, so an endless loop must not live on.


def _note_line(path: Path, scratch: Path, done: threading.Event) -> None:
    """Note the learner's line that is running, and what it printed, in case it must be stopped."""
    main = threading.main_thread().ident or 0
    while not done.wait(0.1):
        printed = sys.stdout
        text = clip(printed.getvalue()) if isinstance(printed, Printed) else ""
        with open(scratch / "printed", "a") as note:
            print(json.dumps(text), file=note)
        for frame, line in traceback.walk_stack(sys._current_frames()[main]):
            if frame.f_code.co_filename == str(path) and line:
                with open(scratch / "lines", "a") as note:
                    print(line, file=note)
                break


def _die_after(seconds: float) -> None:
    """Should the supervisor be killed, this ends even a loop that never lets another thread run.

    The seconds are CPU time, and 0 calls it off.
    """
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:  # Windows has only a wall clock for this, so allow for a long wait
        faulthandler.dump_traceback_later(20 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _judge(job: dict[str, Any]) -> dict[str, Any]:
    (exercise,) = (e for e in Lesson.named(job["lesson"]).exercises if e.name == job["name"])
    path, scratch = Path(job["path"]), Path(job["scratch"])
    done = threading.Event()
    watcher = threading.Thread(target=_note_line, args=(path, scratch, done), daemon=True)
    watcher.start()
    with open(scratch / "crash", "w") as crash, open(scratch / "cases", "w") as cases:
        faulthandler.enable(crash, all_threads=False)
        _die_after(2 * exercise.runner.time_limit)

        def announce(case: str) -> None:
            print(json.dumps(case), file=cases, flush=True)

        try:
            exercise.runner.prepare()
            unpack_helpers(path)
            with importing_from(path.parent):
                if exercise.kind == "predict":
                    result = prediction.verdict(exercise, path)
                else:
                    judge = Judge(exercise, path, scratch, announce)
                    result = judge.verdict(job["pictures"], job["diagnose"])
        except Exception:
            message = f"The checker itself failed; try `course doctor`.\n{traceback.format_exc()}"
            result = Result(exercise.name, "failed", message, stopped=True)
        _die_after(0)
        faulthandler.disable()
    done.set()
    watcher.join()
    return {"result": dataclasses.asdict(result), "spent": exercise.runner.spent()}


def main() -> None:
    jobs: queue.Queue[dict[str, Any]] = queue.Queue()
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # `input()` fails at once instead of waiting
    threading.Thread(target=_read_jobs, args=(pipe, jobs), daemon=True).start()
    while True:
        job = jobs.get()
        draft = Path(job["scratch"], "draft")
        draft.write_text(json.dumps(_judge(job)))
        draft.replace(draft.with_name("answer"))
