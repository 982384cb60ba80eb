"""A learner's work survives `init`, upgrades, interruptions and `reset`."""

import codecs
import json
import shutil
from pathlib import Path

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.errors import CourseError
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace import folder as module
from course_lib.teaching.workspace.files import write_whole

A, B, C = (f"exercises/00_start_here/{name}.py" for name in "abc")
BOOK = "notebooks/00.ipynb"


def notebook(source, outputs=()):
    return json.dumps({"cells": [{"cell_type": "code", "source": source, "outputs": outputs}]})


def release(number):
    files = {name: f"x = {number}\n" for name in (A, B, C)} | {BOOK: notebook(f"v{number}")}
    return {name: text.encode() for name, text in files.items()}


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    def upgrade(files):
        monkeypatch.setattr(module, "_release", lambda: files)
        return Workspace(tmp_path).init()

    upgrade(release(1))
    return upgrade


def test_an_upgrade_refreshes_the_untouched_keeps_the_edited_and_adds_the_missing(
    tmp_path, upgrade
):
    (tmp_path / A).write_text("mine")
    (tmp_path / B).write_bytes(codecs.BOM_UTF8 + b"x = 1\r\n")
    (tmp_path / C).unlink()
    assert upgrade(release(2)) == {"kept": [A], "refreshed": [B, BOOK], "added": [C]}
    assert [(tmp_path / name).read_text() for name in (A, B, C)] == ["mine", "x = 2\n", "x = 2\n"]
    assert upgrade(release(2)) == {}


def test_a_notebook_that_was_only_run_is_refreshed_with_a_backup(tmp_path, upgrade):
    run = notebook(["v1"], outputs=["my timing"])
    (tmp_path / BOOK).write_text(run)
    assert upgrade(release(1)) == {} and (tmp_path / BOOK).read_text() == run
    assert BOOK in upgrade(release(2))["refreshed"]
    assert [path.read_text() for path in tmp_path.glob(".course/backups/*")] == [run]


@pytest.mark.parametrize("content", [notebook("my own cell"), "{half a noteb"])
def test_an_edited_or_damaged_notebook_is_kept(tmp_path, upgrade, content):
    (tmp_path / BOOK).write_text(content)
    upgrade(release(2))
    assert (tmp_path / BOOK).read_text() == content


@pytest.mark.parametrize("next_release", [2, 3])
@pytest.mark.parametrize("writes", range(4))
def test_an_upgrade_may_be_interrupted_at_any_write(tmp_path, upgrade, writes, next_release):
    (tmp_path / B).write_text("mine")
    allowed, write = iter(range(writes)), Path.write_bytes

    def failing(path, content):
        if next(allowed, None) is None:
            write(path, content[:3])
            raise KeyboardInterrupt
        return write(path, content)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", failing)
        upgrade(release(2))
    upgrade(release(next_release))
    expected = release(next_release) | {B: b"mine"}
    assert {name: (tmp_path / name).read_bytes() for name in expected} == expected


@pytest.mark.parametrize("manifest", ["", "[]", '{"format": 1, "shipped": 3}'])
def test_a_damaged_manifest_loses_nothing(tmp_path, upgrade, manifest):
    (tmp_path / A).write_text("mine")
    Workspace(tmp_path).manifest.write_text(manifest)
    upgrade(release(2))
    assert (tmp_path / A).read_text() == "mine"


def test_an_answer_stays_in_use_when_its_exercise_moves_to_another_lesson(workspace, save):
    moved = workspace.root / "exercises" / "07_where_it_once_was"
    moved.mkdir()
    shutil.move(save("best_index", "mine"), moved)
    workspace.init()
    assert workspace.read(catalog.find("best_index")) == b"mine"


def test_a_workspace_of_format_1_opens(tmp_path):
    """Never change this test: it stands for the workspaces that learners already have."""
    name = "exercises/00_start_here/best_index.py"
    digest = "3a6eb0790f39ac87c94f3856b2dd2c5d110e6811602261a9a923d3bb23adc8b7"
    write_whole(tmp_path / name, b"data")
    manifest = json.dumps({"format": 1, "shipped": {name: [digest]}})
    write_whole(tmp_path / ".course/workspace.json", manifest.encode())
    assert Workspace.at(tmp_path).init()["refreshed"] == [name]


def test_a_later_format_is_refused_and_left_alone(workspace):
    workspace.manifest.write_text('{"format": 2}')
    with pytest.raises(CourseError, match="later release"):
        workspace.init()
    assert workspace.manifest.read_text() == '{"format": 2}'


def test_the_course_itself_cannot_be_made_a_workspace():
    with pytest.raises(CourseError, match="copy"):
        Workspace(material.ROOT).init()


def test_each_reset_keeps_its_own_backup(workspace, save):
    exercise, backups = catalog.find("best_index"), []
    for text in ("first", "second"):
        save("best_index", text)
        backups.append(workspace.reset(exercise))
    assert [backup.read_text() for backup in backups] == ["first", "second"]
    assert workspace.path(exercise).read_text() == exercise.stub()
    assert workspace.reset(exercise) is None
