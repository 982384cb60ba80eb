"""`course report` on a room of learners."""

import csv
import shutil
import subprocess
import time

import pytest
from bs4 import BeautifulSoup

from course_lib.teaching import catalog
from course_lib.teaching.checking.result import Result
from course_lib.teaching.report import confined
from course_lib.teaching.report.grading import Grader
from course_lib.teaching.report.hand_ins import HandIn
from course_lib.teaching.workspace.results import ResultCache

BEST = catalog.find("best_index")
RIGHT, WRONG = "# mine\n" + BEST.solution(), BEST.mistakes[0].apply(BEST.solution())


@pytest.fixture
def learner(tmp_path):
    if reason := confined.why_not():
        pytest.skip(f"code cannot be confined here: {reason}")

    def learner(name, answer=RIGHT):
        path = tmp_path / "room" / name / "exercises" / BEST.file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(answer.encode())
        return tmp_path / "room" / name

    return learner


def rows(path, exercise="best_index"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.DictReader(file) if row["exercise"] == exercise]


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_30_workspaces_get_their_verdicts_and_the_commonest_reason(course, learner, tmp_path):
    answers, table = (
        [RIGHT, WRONG, WRONG, "import os\nos.abort()", BEST.stub()],
        tmp_path / "a/b.csv",
    )
    room = [learner(f"{n:02}/workspace", answers[n % 5]) for n in range(30)]

    done = course("report", *room, "--csv", table)
    assert done.returncode == 0 and "18 of 30" in done.stdout and "(12 of 18)" in done.stdout
    assert [row["learner"] for row in rows(table)] == [f"{n:02}" for n in range(30)]
    assert [row["status"] for row in rows(table)] == ["passed", *["failed"] * 3, "todo"] * 6
    assert rows(table)[1]["likely mistake"] == BEST.mistakes[0].why
    assert {row["status"] for row in rows(table, "who_wins")} == {"missing"}
    assert not list(room[0].glob(".course")), "a learner's folder was changed"


def test_each_distinct_file_is_run_once(tmp_path):
    runs = []

    def check(exercise, source, waiting):
        runs.append(source)
        return Result(exercise.name, "passed", how="ran")

    room = {str(n): HandIn({BEST: b"%d" % (n % 3)}) for n in range(30)}
    for recheck, total in ((False, 3), (False, 3), (True, 6)):
        with Grader(check, ResultCache(tmp_path), recheck) as grader:
            grader.room(room, [BEST])
            assert {job.result().status for job in grader.jobs.values()} == {"passed"}
        assert len(runs) == total


def test_every_hand_in_has_a_row_and_litter_has_none(course, learner, tmp_path):
    room, table, heat_map = tmp_path / "room", tmp_path / "room.csv", tmp_path / "room.html"
    learner("ana", "\ufeff" + BEST.solution().replace("\n", "\r\n"))
    shutil.make_archive(room / "bo", "zip", folder := learner("bo"))
    folder.rename(room / "__MACOSX")
    (room / "cy.zip").write_text("not a zip file")

    options = ["--csv", table, "--html", heat_map, "--only", "00", "01"]
    done = course("report", *options, *sorted(room.iterdir()))
    assert done.returncode == 1 and "Unreadable. The zip file is damaged" in done.stdout
    verdicts = [(row["learner"], row["status"], row["shipped solution"]) for row in rows(table)]
    assert verdicts == [("ana", "passed", "yes"), ("bo", "passed", "")]
    assert [(row["learner"], row["status"]) for row in rows(table, "")] == [("cy", "unreadable")]
    assert rows(table, "offset_of") and not rows(table, "split_index")
    first_cells = [
        (row.th.text, *row.td["class"]) for row in page(heat_map).select(".map tbody tr")[:-1]
    ]
    assert first_cells == [("ana", "solution"), ("bo", "passed"), ("cy", "trouble")]


def test_an_earlier_releases_hand_in_is_graded_and_left_as_it_is(course, learner, tmp_path):
    answer = "from course_lib.layout.gaps import complement\n" + BEST.solution()
    ana = learner("ana", answer)
    course("report", ana, "--csv", tmp_path / "room.csv")
    assert rows(tmp_path / "room.csv")[0]["status"] == "passed"
    assert (ana / "exercises" / BEST.file).read_text(encoding="utf-8") == answer


def test_an_answer_may_import_its_own_helper_and_no_one_elses(course, learner, tmp_path):
    ana, bo = (learner(name, "from mine import best_index") for name in ("ana", "bo"))
    (ana / "exercises" / BEST.lesson / "mine.py").write_text(RIGHT, encoding="utf-8")
    course("report", ana, bo, "--csv", tmp_path / "room.csv")
    assert [row["status"] for row in rows(tmp_path / "room.csv")] == ["passed", "failed"]


@pytest.mark.slow
def test_a_file_that_hangs_is_one_failure(course, learner, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_PATIENCE", "0.5")
    room = [learner("a", "import time\ntime.sleep(3600)"), learner("b")]
    course("report", *room, "--only", "best_index", "--csv", tmp_path / "room.csv")
    hung, fine = rows(tmp_path / "room.csv")
    assert "stopped after" in hung["message"] and fine["status"] == "passed"


def test_names_and_messages_stay_text(course, learner, tmp_path):
    name, message = '=1+1 <img src=x> [red] é"', '"><script>alert(1)</script>'
    table, heat_map = tmp_path / "room.csv", tmp_path / "room.html"
    folder = learner(name, f"raise ValueError({message!r})")
    done = course("report", folder, "--only", "00", "--csv", table, "--html", heat_map)
    assert name in done.stdout and rows(table)[0]["learner"] == f"'{name}"
    assert not page(heat_map).select("script, img")
    assert name in page(heat_map).text and message in page(heat_map).text


def test_a_long_name_leaves_room_for_the_counts(course, learner, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = course("report", learner("x" * 200), "--only", "00").stdout.splitlines()
    first = next(line for line in lines if "xxx" in line)
    assert first.split()[1:] == ["✓???", "1", "0", "0", "3", "00", "who_wins"]


@pytest.mark.slow
def test_a_watched_heat_map_follows_saves_and_latecomers(course_command, learner, tmp_path):
    def wait_for(*expected):
        deadline, heat_map = time.monotonic() + 180, tmp_path / "course-report.html"
        while True:
            cells = page(heat_map).select(".map td[title]") if heat_map.exists() else []
            if tuple(cell["class"][0] for cell in cells) == expected:
                return page(heat_map)
            assert watcher.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)

    learner("workspaces/ana", WRONG)
    command = [*course_command, "report", "--watch", "--hub", "room", "--only", "best_index"]
    with subprocess.Popen(command, cwd=tmp_path) as watcher:
        try:
            assert wait_for("failed").select("meta[http-equiv=refresh]")
            learner("workspaces/ana")
            learner("workspaces/bo", BEST.stub())
            wait_for("passed", "todo")
        finally:
            watcher.terminate()
