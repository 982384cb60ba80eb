"""A check's limits count its own time, so that a crowded machine changes no verdict."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from course_lib.teaching import catalog
from course_lib.teaching.checking.checker import check_source

ASKED = catalog.find("best_index")
RIGHT = ASKED.solution()
WRONG = ASKED.mistakes[0].apply(RIGHT)
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def two_seconds(monkeypatch):
    monkeypatch.setenv("COURSE_PATIENCE", str(2 / ASKED.runner.seconds))


@contextlib.contextmanager
def on_one_core():
    """For this thread, and for the threads and processes that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_thirty_checks_at_once_on_one_core_give_the_right_verdicts():
    # Together these need over twice the limit, however fast the machine is.
    work = (
        "import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end:\n  pass\n"
    )
    sources = [(work + answer).encode() for answer in [RIGHT, WRONG] * 15]
    with on_one_core(), ThreadPoolExecutor(30) as pool:
        results = list(pool.map(lambda source: check_source(ASKED, source), sources))
    assert [(r.status, r.stopped) for r in results] == [("passed", False), ("failed", False)] * 15


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import time\nwhile True:\n  time.sleep(0.01)", "2 seconds asleep"),
        ("import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'while 1: 0'])", "endless"),
    ],
    ids=["sleeps", "a child works"],
)
def test_a_check_that_never_works_itself_still_ends(source, words):
    result = check_source(ASKED, source.encode())
    assert result.stopped and words in result.message
