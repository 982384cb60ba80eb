"""Finding, writing and backing up a learner's files, so that none is ever lost."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from course_lib.teaching.errors import CourseError

BACKUPS = "backups"


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves either the old one or the new one."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def back_up(root: Path, path: Path) -> Path:
    """Copy a file, whole, to the workspace's backups. Call this before replacing it."""
    stamp = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{uuid.uuid4().hex[:6]}"
    backup = root / BACKUPS / f"{path.stem}_{stamp}{path.suffix}"
    try:
        write_whole(backup, path.read_bytes())
    except OSError as error:
        raise CourseError(f"{path} could not be backed up, so it is as it was: {error}") from error
    return backup


def locate(root: Path, name: str) -> Path:
    """An exercise that a release moves to another lesson stays where the learner has it."""
    path = root / name
    if path.suffix != ".py" or path.exists():
        return path
    return min(root.glob(f"exercises/[0-9]*/{path.name}"), default=path)


def is_checkout(folder: Path) -> bool:
    return (folder / "course_lib" / "teaching").is_dir()


def code_files(root: Path) -> Iterator[Path]:
    """The learner's Python files and notebooks, wherever in the workspace they keep them."""

    def theirs(folder: Path) -> bool:
        installed = any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        hidden = folder.name.startswith(".") or folder == root / BACKUPS
        return not (hidden or installed or is_checkout(folder))

    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if theirs(Path(folder, name)))
        paths = [Path(folder, name) for name in sorted(names) if name.endswith((".py", ".ipynb"))]
        yield from filter(Path.is_file, paths)
