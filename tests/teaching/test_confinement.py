"""What a hand-in can reach. It is aimed only at files and a server that the test itself made."""

import socket
import sys

import pytest

from course_lib.teaching import catalog
from course_lib.teaching.report import confined

BEST = catalog.find("best_index")


@pytest.fixture
def check():
    if reason := confined.why_not():
        pytest.skip(f"code cannot be confined here: {reason}")
    return lambda source, exercise=BEST: confined.check(exercise, source.encode(), lambda _: None)


def test_a_hand_in_reads_writes_and_reaches_nothing_outside(check, tmp_path, monkeypatch):
    (secret := tmp_path / "marks.txt").write_text("secret")
    monkeypatch.setenv("COURSE_TEST_TOKEN", "secret")
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(name := f"\0course-test-{server.getsockname()[1]}")
        local.listen()
        attempts = {
            "read": f"open({str(secret)!r}).read()",
            "list": f"os.listdir({str(tmp_path)!r})",
            "write": f"open({str(secret)!r}, 'a').write('!')",
            "create": f"open({str(tmp_path / 'new')!r}, 'w')",
            "variable": "os.environ['COURSE_TEST_TOKEN']",
            "server": f"socket.create_connection({server.getsockname()!r}, 5)",
            "socket": f"socket.socket(socket.AF_UNIX).connect({name!r})",
        }
        source = "import os, socket\nworked = []\n"
        for label, attempt in attempts.items():
            source += f"try: {attempt}; worked.append({label!r})\nexcept Exception: pass\n"
        source += "raise ValueError(worked)"

        assert check(source).message.endswith("ValueError: []")
        assert secret.read_text() == "secret" and not (tmp_path / "new").exists()
        # The attempts are sound: unconfined, every one works.
        unconfined = confined.check_unconfined(BEST, source.encode(), lambda _: None)
        assert unconfined.message.endswith(str(list(attempts)))


def test_only_scratch_is_writable_and_the_next_file_finds_it_empty(check):
    source = (
        "import os\n"
        "places = {line.split()[1] for line in open('/proc/mounts')}\n"
        "found = os.path.exists('/tmp/left')\n"
        "open('/tmp/left', 'w')\n"
        "folders = sorted(p for p in places if os.path.isdir(p) and os.access(p, os.W_OK))\n"
        "raise ValueError([p for p in folders if p != '/dev/pts'], found)"
    )
    for _ in range(2):
        assert check(source).message.endswith("(['/dev/shm', '/tmp'], False)")


def test_scratch_has_a_size(check):
    source = f"import os\nos.posix_fallocate(os.open('a', 65), 0, {confined.SCRATCH_LIMIT + 1})"
    assert "No space left" in check(source).message


def test_a_file_that_stops_its_supervisor_is_one_failure(check, monkeypatch):
    assert "no verdict" in check("import os\nos.kill(os.getppid(), 9)").message
    monkeypatch.setenv("COURSE_PATIENCE", "0.25")
    monkeypatch.setattr(confined, "_SPARE_SECONDS", -1)
    assert "over the limits" in check("import os\nos.kill(os.getppid(), 19)").message


@pytest.mark.slow
@pytest.mark.parametrize("language", ["Triton", "CuTe"])
def test_a_kernel_is_compiled_and_checked_in_confinement(check, language):
    exercise = next(e for e in catalog.exercises() if e.runner.language.startswith(language))
    result = check(exercise.solution(), exercise)
    assert result.status == "passed", result


@pytest.mark.skipif(sys.platform != "linux", reason="the reason is worded for Linux")
def test_with_no_confinement_code_runs_only_if_it_is_trusted(course, save, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    save("best_index", f"open({str(ran)!r}, 'w').close()\n{BEST.solution()}")
    monkeypatch.setenv("PATH", str(tmp_path))
    done = course("report", ".", "--only", "best_index")
    assert done.returncode == 2 and "bubblewrap" in done.stderr and "--trust-code" in done.stderr
    assert not ran.exists()
    done = course("report", ".", "--only", "best_index", "--trust-code")
    assert done.returncode == 0 and "with your rights" in done.stderr and ran.exists()
