"""The `course` command, run as a learner runs it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.command import doctor


def statuses(text):
    return {row["name"]: row["status"] for row in json.loads(text)}


def test_a_new_workspace_has_everything_to_do(course, tmp_path, monkeypatch):
    assert course("init", tmp_path / "new").returncode == 0
    monkeypatch.chdir(tmp_path / "new" / "notebooks")
    done = course("check", "--json")
    assert done.returncode == 1
    assert list(statuses(done.stdout)) == [exercise.name for exercise in catalog.exercises()]
    assert set(statuses(done.stdout).values()) <= {"todo", "skipped"}


def test_the_exit_status_is_0_only_if_all_pass(course, save):
    path = save("best_index")
    save("knock_out", "import os\nprint('noise')\nos.abort()")
    assert course("check", path).returncode == 0
    done = course("check", "--json", "knock_out", "0")
    assert done.returncode == 1
    assert statuses(done.stdout) == {
        "knock_out": "failed",
        "best_index": "passed",
        "who_wins": "todo",
        "skip_groups": "todo",
    }


def test_a_learners_message_is_printed_as_text(course, save):
    save("best_index", r"raise ValueError('[/bold] :smile: \x1b[2J')")
    assert "ValueError: [/bold] :smile: ?[2J" in course("check", "best_index").stdout


def test_the_starting_code_can_be_run(course, workspace):
    assert "course check --run knock_out" in course("check", "knock_out").stdout
    assert "wins again" in course("check", "--run", "knock_out").stdout


@pytest.mark.parametrize("command", ["check", "hint", "solution", "reset"])
def test_a_mistyped_name_suggests_the_nearest(course, workspace, command):
    done = course(command, "best_indx")
    assert done.returncode == 2 and "Did you mean 'best_index'?" in done.stderr


@pytest.mark.parametrize("command", ["check", "lab", "progress"])
def test_outside_a_workspace_it_says_how_to_make_one(course, workspace, monkeypatch, command):
    monkeypatch.chdir(workspace.root.parent)
    done = course(command)
    assert done.returncode == 2 and "course init" in done.stderr


def test_init_inside_a_workspace_keeps_the_work_and_makes_no_second_one(course, save, monkeypatch):
    path = save("best_index", "mine")
    monkeypatch.chdir(path.parent)
    assert course("init").returncode == 0
    assert path.read_text() == "mine" and not (path.parent / "workspace").exists()
    assert course("init", path).returncode == 2 and path.read_text() == "mine"


def test_hints_solution_progress_and_reset(course, save):
    exercise = catalog.find("best_index")
    assert [hint in course("hint", "best_index", 2).stdout for hint in exercise.hints[1:]] == [1, 0]
    assert course("solution", "best_index").stdout == exercise.solution()
    save("best_index")
    assert "Next: who_wins" in course("progress").stdout
    said = course("reset", "best_index").stdout
    assert "backups" in said and "Reload from Disk" in said
    assert "Next: best_index" in course("progress").stdout


def test_watch_checks_again_on_each_save(course_command, save):
    command = [*course_command, "check", "--watch", "--json", "best_index", "who_wins"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert set(statuses(watcher.stdout.readline()).values()) == {"todo"}
            save("best_index", "def best_index(")
            assert statuses(watcher.stdout.readline()) == {"best_index": "failed"}
            save("best_index")
            assert statuses(watcher.stdout.readline()) == {"best_index": "passed"}
        finally:
            watcher.send_signal(signal.SIGTERM)


@pytest.fixture
def start_up_with(course_command, tmp_path, monkeypatch):
    """Has every Python process that the command starts run some code first."""

    def start_up_with(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}")

    return start_up_with


NO_KERNEL_LANGUAGES = "import sys\nsys.modules.update(triton=None, cutlass=None, tvm_ffi=None)"


@pytest.mark.slow
def test_without_triton_and_the_dsl_the_rest_still_runs(course, save, start_up_with):
    start_up_with(NO_KERNEL_LANGUAGES)
    firsts = {exercise.runner.language: exercise for exercise in reversed(catalog.exercises())}
    for exercise in firsts.values():
        save(exercise.name)
    found = statuses(course("check", "--json", *(e.name for e in firsts.values())).stdout)
    assert found == {
        e.name: "passed" if language == "Python" else "skipped" for language, e in firsts.items()
    }
    assert "WSL" in course("check", firsts["Triton"].name).stdout


@pytest.mark.slow
def test_the_doctor_lets_the_course_start_without_triton_and_the_dsl(course, start_up_with):
    pytest.importorskip("jupyterlab")
    start_up_with(NO_KERNEL_LANGUAGES)
    done = course("doctor")
    assert done.returncode == 0, done.stdout
    for words in ("Triton kernels skipped", "CuTe kernels skipped", "WSL"):
        assert words in " ".join(done.stdout.split())


@pytest.mark.skipif(sys.platform != "linux", reason="Triton is for Linux only")
def test_the_cure_for_triton_names_the_c_compiler_and_keeps_torchs_pin():
    assert "reinstall triton" not in doctor.TRITON.remedy
    for text in (doctor.TRITON.remedy, (material.MANUAL / "setup.md").read_text(encoding="utf-8")):
        assert "C compiler" in text and "Python.h" in text


@pytest.mark.slow
def test_the_doctor_finds_a_package_that_is_there_but_crashes(course, start_up_with, tmp_path):
    start_up_with("")
    (tmp_path / "ipywidgets.py").write_text("import os\nos.abort()")
    done = course("doctor")
    assert done.returncode == 1 and "--force-reinstall ipywidgets" in " ".join(done.stdout.split())
    assert "ran a kernel" in done.stdout
