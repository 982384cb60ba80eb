"""A learner's work survives `init`, upgrades, interruptions and `reset`."""

import codecs
import contextlib
import json
import re
import shutil
from pathlib import Path

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.display.terminal import show_upgrade
from course_lib.teaching.errors import CourseError
from course_lib.teaching.migration import Changes, files
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace import upgrade as module
from course_lib.teaching.workspace.files import write_whole
from course_lib.teaching.workspace.manifest import FORMAT
from course_lib.teaching.workspace.upgrade import Upgrade

A, B, C = (f"exercises/00_start_here/{name}.py" for name in "abc")
BOOK = "notebooks/00.ipynb"


def notebook(source, outputs=()):
    return json.dumps({"cells": [{"cell_type": "code", "source": source, "outputs": outputs}]})


def release(number):
    files = {name: f"x = {number}\n" for name in (A, B, C)} | {BOOK: notebook(f"v{number}")}
    return {name: text.encode() for name, text in files.items()}


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    def upgrade(shipped, **changes):
        monkeypatch.setattr(module, "release", lambda: shipped)
        for reader in (module, files):
            monkeypatch.setattr(reader, "changes", lambda: Changes(**changes))
        return Workspace(tmp_path).init()

    upgrade(release(1))
    return upgrade


def test_an_upgrade_refreshes_the_untouched_keeps_the_edited_and_adds_the_missing(
    tmp_path, upgrade
):
    (tmp_path / A).write_text("mine")
    (tmp_path / B).write_bytes(codecs.BOM_UTF8 + b"x = 1\r\n")
    (tmp_path / C).unlink()
    assert upgrade(release(2)) == Upgrade(kept=[A], refreshed=[B, BOOK], added=[C])
    assert [(tmp_path / name).read_text() for name in (A, B, C)] == ["mine", "x = 2\n", "x = 2\n"]
    assert upgrade(release(2)) == Upgrade()


def test_a_notebook_that_was_only_run_is_refreshed_with_a_backup(tmp_path, upgrade):
    run = notebook(["v1"], outputs=["my timing"])
    (tmp_path / BOOK).write_text(run)
    assert upgrade(release(1)) == Upgrade() and (tmp_path / BOOK).read_text() == run
    assert BOOK in upgrade(release(2)).refreshed
    assert [path.read_text() for path in tmp_path.glob("backups/*")] == [run]


@pytest.mark.parametrize("content", [notebook("my own cell"), "{half a noteb"])
def test_an_edited_or_damaged_notebook_is_kept(tmp_path, upgrade, content):
    (tmp_path / BOOK).write_text(content)
    upgrade(release(2))
    assert (tmp_path / BOOK).read_text() == content


@pytest.fixture
def interrupted(monkeypatch):
    """Stops the block in the middle of a write, after this many whole ones."""

    @contextlib.contextmanager
    def interrupted(writes):
        allowed, write = iter(range(writes)), Path.write_bytes

        def failing(path, content):
            if next(allowed, None) is None:
                write(path, content[:3])
                raise KeyboardInterrupt
            return write(path, content)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "write_bytes", failing)
            yield

    return interrupted


@pytest.mark.parametrize("next_release", [2, 3])
@pytest.mark.parametrize("writes", range(4))
def test_an_upgrade_may_be_interrupted_at_any_write(
    tmp_path, upgrade, interrupted, writes, next_release
):
    (tmp_path / B).write_text("mine")
    with interrupted(writes):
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


def test_a_kept_answer_is_named_where_it_lies(upgrade, tmp_path):
    old, new = "exercises/17_old/moved.py", "exercises/26_new/moved.py"
    upgrade({old: b"stub = 1"})
    (tmp_path / old).write_text("mine = 1")
    assert upgrade({new: b"stub = 2"}).kept == [old]


def test_a_workspace_of_format_1_opens(tmp_path):
    """Never change this test: it stands for the workspaces that learners already have."""
    name = "exercises/00_start_here/best_index.py"
    digest = "3a6eb0790f39ac87c94f3856b2dd2c5d110e6811602261a9a923d3bb23adc8b7"
    write_whole(tmp_path / name, b"data")
    manifest = json.dumps({"format": 1, "shipped": {name: [digest]}})
    write_whole(tmp_path / ".course/workspace.json", manifest.encode())
    assert Workspace.at(tmp_path).init().refreshed == [name]


def test_a_later_format_is_refused_and_left_alone(workspace):
    later = json.dumps({"format": FORMAT + 1})
    workspace.manifest.write_text(later)
    with pytest.raises(CourseError, match="later release"):
        workspace.init()
    assert workspace.manifest.read_text() == later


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


MOVED = {"course_lib.old": "course_lib.new"}
OLD, NEW = "import course_lib.old  # mine\n", "import course_lib.new  # mine\n"


def texts(folder, pattern):
    return {path.read_text() for path in folder.glob(pattern)}


def test_old_names_are_replaced_after_a_backup_in_all_the_learners_own_files(tmp_path, upgrade):
    mine, not_mine = [A, "notes/try.py"], [".hidden/x.py", "env/lib/x.py", "backups/x.py"]
    for name in (*mine, *not_mine, "env/pyvenv.cfg"):
        write_whole(tmp_path / name, OLD.encode())
    (tmp_path / B).write_text(f"{OLD}def broken(:")
    done = upgrade(release(1), renamed=MOVED)
    assert (done.migrated, done.unreadable) == (mine, [B])
    assert {(tmp_path / name).read_text() for name in mine} == {NEW}
    assert {(tmp_path / name).read_text() for name in (*not_mine, *done.backups.values())} == {OLD}
    assert list(done.backups) == mine and (tmp_path / B).read_text() == f"{OLD}def broken(:"
    assert upgrade(release(1), renamed=MOVED) == Upgrade(unreadable=[B])


def test_a_moved_exercises_backup_is_named_for_where_it_lies(tmp_path, upgrade, capsys):
    old, new = "exercises/17_old/moved.py", "exercises/26_new/moved.py"
    upgrade({old: b"stub = 1"})
    (tmp_path / old).write_text(OLD)
    done = upgrade({new: b"stub = 1"}, renamed=MOVED)
    assert done.migrated == list(done.backups) == [old] and not (tmp_path / new).exists()
    assert (tmp_path / done.backups[old]).read_text() == OLD
    show_upgrade(Workspace(tmp_path), done)
    assert f"Backed up {old} as {done.backups[old]}." in " ".join(capsys.readouterr().out.split())


def test_a_rewritten_lesson_arrives_once_and_the_edited_one_stays_beside_it(tmp_path, upgrade):
    for edition, theirs in ((2, "notebooks/00_yours.ipynb"), (3, "notebooks/00_yours2.ipynb")):
        (tmp_path / BOOK).write_text(notebook(f"notes on {edition - 1}"))
        assert upgrade(release(edition), editions={"00": edition}).set_aside == {BOOK: theirs}
        assert (tmp_path / theirs).read_text() == notebook(f"notes on {edition - 1}")
        assert (tmp_path / BOOK).read_text() == notebook(f"v{edition}")
    (tmp_path / BOOK).write_text(notebook("notes on 3"))
    assert upgrade(release(3), editions={"00": 3}) == Upgrade()


@pytest.mark.parametrize("writes", range(7))
def test_a_migration_may_be_interrupted_at_any_write(tmp_path, upgrade, interrupted, writes):
    (tmp_path / A).write_text(OLD)
    (tmp_path / BOOK).write_text(notebook("my notes"))
    with interrupted(writes):
        upgrade(release(2), renamed=MOVED, editions={"00": 2})
    upgrade(release(2), renamed=MOVED, editions={"00": 2})
    assert (tmp_path / A).read_text() == NEW and texts(tmp_path, "backups/*") == {OLD}
    assert texts(tmp_path, "notebooks/*") == {notebook("my notes"), notebook("v2")}


def test_backups_that_format_1_hid_come_into_sight(tmp_path, upgrade):
    write_whole(tmp_path / ".course/backups/a_2026.py", b"mine")
    upgrade(release(1))
    assert texts(tmp_path, "backups/*") == {"mine"}


def test_a_file_that_cannot_be_backed_up_is_not_reset(workspace, save, monkeypatch):
    path = save("best_index", "mine")

    def unreadable(opening):
        def refuse(file, *arguments):
            if file == path:
                raise PermissionError("not yours to read")
            return opening(file, *arguments)

        return refuse

    with monkeypatch.context() as patch:  # permissions would not stop a test that runs as root
        patch.setattr("builtins.open", unreadable(open))
        patch.setattr(Path, "read_bytes", unreadable(Path.read_bytes))
        with pytest.raises(CourseError, match="could not be backed up"):
            workspace.reset(catalog.find("best_index"))
        assert workspace.init().unreadable == ["exercises/00_start_here/best_index.py"]
    assert path.read_text() == "mine"


def test_a_notebook_can_be_reset(workspace, course):
    path = workspace.notebook("03_the_algebra")
    path.write_text("mine")
    assert "backups" in course("reset", "03").stdout
    assert path.read_bytes() == (material.NOTEBOOKS / path.name).read_bytes()
    assert texts(workspace.root, "backups/*") == {"mine"}


@pytest.mark.parametrize("folder", [None, Path(".")])
@pytest.mark.parametrize("inside", ["", "notebooks", "exercises/00_start_here"])
def test_a_workspace_is_found_without_its_hidden_folder(workspace, monkeypatch, inside, folder):
    shutil.rmtree(workspace.root / ".course")
    monkeypatch.chdir(workspace.root / inside)
    assert Workspace.find() == workspace
    assert Workspace.for_init(folder).root.resolve() == workspace.root


def test_a_retired_exercise_is_named_with_its_successor(workspace, course):
    path = workspace.root / "exercises/00_start_here/second_look.py"
    path.write_text("mine")
    for done in (course("init"), course("progress"), course("check", "second_look")):
        assert re.search(r"second_look.* retired.*skip_groups", done.stdout + done.stderr)
    assert path.read_text() == "mine"
