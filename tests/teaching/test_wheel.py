"""A wheel carries the whole course, and works away from the checkout."""

import json
import subprocess
import sys
import zipfile

import pytest

from course_lib.teaching import material


@pytest.mark.slow
def test_a_wheel_carries_the_course(tmp_path, monkeypatch):
    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(material.ROOT))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    monkeypatch.setenv("PYTHONPATH", str(site))

    def python(*words, cwd=tmp_path):
        done = subprocess.run([sys.executable, *words], cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    carried = site / "course_lib" / "_material"
    assert python("-c", "from course_lib.teaching.material import *; print(ROOT)") == f"{carried}\n"
    for pattern in (
        "notebooks/*.ipynb",
        "exercises/*/*.py",
        "solutions/*/*.py",
        "docs/*.*",
        "*/results/*.json",
    ):
        assert {p.name for p in carried.glob(pattern)} == {
            p.name for p in material.ROOT.glob(pattern)
        }
    assert list(site.glob("course_lib/examples/data/*.npz"))

    course = ["-m", "course_lib.teaching"]
    python(*course, "init", "mine")
    answer = tmp_path / "mine/exercises/00_start_here/best_index.py"
    answer.write_text(python(*course, "solution", "best_index"))
    checked = python(*course, "check", "--json", "best_index", cwd=tmp_path / "mine")
    assert json.loads(checked) == [{"name": "best_index", "status": "passed"}]
