"""What every test shares: the `gpu` mark, the choice of lessons, and workspaces for nbval."""

import os
import tempfile
from pathlib import Path

import pytest

from course_lib.teaching import catalog, machine
from course_lib.teaching.checking.runner import Runner
from course_lib.teaching.languages import prepare_languages

if not os.environ.get("TRITON_INTERPRET"):  # One test runs others in Triton's own interpreter.
    prepare_languages(binaries=False)
# A busy machine must not turn a right answer into a time-out.
os.environ.setdefault("COURSE_PATIENCE", "10")


def pytest_addoption(parser):
    parser.addoption("--lesson", action="append", default=[], help="only this lesson's exercises")
    parser.addoption("--solved", action="store_true", help="run notebooks with the solutions")


def pytest_generate_tests(metafunc):
    """A test that takes `lesson` or `exercise` runs for each one in the catalog."""
    if metafunc.definition.path.name != "test_catalog.py":
        return
    lessons = catalog.lessons(metafunc.config.getoption("lesson"))
    if "lesson" in metafunc.fixturenames:
        metafunc.parametrize("lesson", lessons, ids=lambda lesson: lesson.name)
    if "exercise" in metafunc.fixturenames:
        exercises = [
            pytest.param(e, id=e.name, marks=[] if type(e.runner) is Runner else [pytest.mark.slow])
            for lesson in lessons
            for e in lesson.exercises
        ]
        metafunc.parametrize("exercise", exercises)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not machine.has_gpu():
        pytest.skip("needs an NVIDIA GPU")


def pytest_collection_finish(session):
    """Give the notebooks a workspace, and make each `check` raise unless it finds what it should.

    nbval's kernels inherit this process's environment, so run notebooks apart from other tests.
    """
    if any(item.path.suffix == ".ipynb" for item in session.items):
        from course_lib.teaching.authoring.notebooks import make_workspace  # this needs Jupyter

        solved = session.config.getoption("solved")
        folder = tempfile.TemporaryDirectory(prefix="workspace-")
        session.config.add_cleanup(folder.cleanup)
        make_workspace(Path(folder.name), solved=solved)
        os.environ["COURSE_WORKSPACE"] = folder.name
        os.environ["COURSE_REQUIRE"] = "passed" if solved else "todo"
