"""Finding the answers in what people hand in."""

import json
import os
import zipfile
from pathlib import Path

import pytest

from course_lib.teaching import catalog
from course_lib.teaching.report import files, hand_ins
from course_lib.teaching.workspace.manifest import digest

BEST, WINS = catalog.find("best_index"), catalog.find("who_wins")
FILE, WORK, STUB = BEST.file.as_posix(), b"# mine", BEST.stub().encode()


def folder(root, contents):
    root.mkdir()
    for name, content in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def zipped(root, contents, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path := root.with_suffix(".zip"), "w", method) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def zip_in_a_folder(root, contents):
    return zipped(folder(root, {}) / "my work", contents).parent


def read(path):
    return hand_ins.read(path, [BEST, WINS])


@pytest.mark.parametrize("pack", [folder, zipped, zip_in_a_folder])
@pytest.mark.parametrize(
    "contents",
    [
        {f"exercises/{FILE}": WORK},
        {f"gpu-course/exercises/{FILE}": WORK},
        {f"workspace/exercises/{FILE}": WORK},
        {f"exercises/exercises/{FILE}": WORK},
        {f"exercises/exercises/{FILE}": WORK, f"exercises/{FILE}": STUB},
        {"exercises/best_index.py": WORK},
        {"exercises/best_index.py": WORK, f"exercises/{FILE}": STUB.replace(b"\n", b"\r\n")},
        {"best_index.py": WORK},
        {FILE: WORK, f"__MACOSX/exercises/{FILE}": b"\0", f".Trash/exercises/{FILE}": b"old"},
        {f"exercises/{FILE}": WORK, f"old/exercises/{FILE}": b"old", "best_index.py": b"notes"},
        {f"exercises/{FILE}": STUB, f"solutions/{FILE}": b"#", f"workspace/exercises/{FILE}": WORK},
    ],
    ids=" + ".join,
)
def test_the_answer_is_found_wherever_it_is(tmp_path, pack, contents):
    assert read(pack(tmp_path / "José R", contents)) == hand_ins.HandIn({BEST: WORK})


@pytest.mark.parametrize("pack", [folder, zipped])
def test_an_earlier_releases_stub_is_untouched_and_a_later_release_is_refused(tmp_path, pack):
    def with_format(number):
        manifest = {"format": number, "shipped": {f"exercises/{FILE}": [digest(WORK)]}}
        contents = {
            f"w/exercises/{FILE}": WORK,
            "w/.course/workspace.json": json.dumps(manifest).encode(),
        }
        return read(pack(tmp_path / str(number), contents))

    assert with_format(1).answers == {BEST: STUB}
    assert "later release" in with_format(99).trouble


def test_a_zip_files_names_are_never_paths(tmp_path):
    names = ["../best_index.py", str(tmp_path / "who_wins.py"), "exercises\\best_index.py"]
    path = zipped(folder(tmp_path / "in", {}) / "ana", dict.fromkeys(names, WORK))
    assert read(path).answers == {BEST: WORK}
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def test_no_link_is_followed_and_no_pipe_is_read(tmp_path):
    private = folder(tmp_path / "private", {"best_index.py": b"secret"})
    ana = folder(tmp_path / "ana", {"exercises/a/best_index.py": WORK})
    (ana / "exercises/best_index.py").symlink_to(private / "best_index.py")
    (ana / "exercises/00_start_here").symlink_to(private)
    os.mkfifo(ana / "exercises/who_wins.py")
    assert read(ana).answers == {BEST: WORK}

    with files.files_in(ana) as found:  # nor one that appears after the folder was listed
        (ana / "exercises/a").rename(ana / "away")
        (ana / "exercises/a").symlink_to(private)
        with pytest.raises(OSError):
            found[Path("exercises/a/best_index.py")]()


def test_what_cannot_be_read_says_why(tmp_path):
    (damaged := tmp_path / "damaged.zip").write_bytes(b"PK")
    with open(huge := tmp_path / "huge.zip", "wb") as file:
        file.truncate(files.ZIP_LIMIT + 1)
    locked = zipped(tmp_path / "locked", {FILE: WORK})
    content = bytearray(locked.read_bytes())
    content[content.rindex(b"PK\1\2") + 8] |= 1
    locked.write_bytes(content)
    (other := tmp_path / "ana.rar").touch()
    bomb = {f"{'a/' * (n % 8)}{n // 8:02}_x/best_index.py": bytes(2**21) for n in range(17)}
    reasons = {
        damaged: "damaged",
        huge: "over 100 MB",
        locked: "password",
        other: "neither a folder nor",
        tmp_path / "gone": "no such",
        folder(tmp_path / "empty", {"essay.py": WORK}): "no exercise's file",
        folder(tmp_path / "two", {f"a/{FILE}": WORK, f"b/{FILE}": WORK}): "both a and b",
        zipped(tmp_path / "bzip", {FILE: WORK}, zipfile.ZIP_BZIP2): "Deflate",
        zipped(tmp_path / "bomb", bomb): "over 16 MB",
    }
    for path, reason in reasons.items():
        assert reason in read(path).trouble


def test_everyone_keeps_a_name_of_their_own():
    paths = ["/in/ana", "/in/ana.zip", "/in/ana/workspace", "/in/bo/gpu-course", "/in/Dr. Li"]
    named = hand_ins.by_name(map(Path, [*paths, "/in/ana/", "/in/._ana.zip"]))
    assert list(named) == ["ana", "ana.zip", "workspace", "bo", "Dr. Li"]
