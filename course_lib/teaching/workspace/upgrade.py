"""`course init`: bringing a folder up to this release. It may be interrupted, and repeated."""

import itertools
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_lib.teaching import material
from course_lib.teaching.migration import changes, migrated
from course_lib.teaching.workspace.files import BACKUPS, back_up, code_files, locate, write_whole
from course_lib.teaching.workspace.manifest import Manifest, digest, text_digest


@dataclass
class Upgrade:
    """What `upgrade` did. Each path is relative to the workspace."""

    added: list[str] = field(default_factory=list)
    refreshed: list[str] = field(default_factory=list)
    """Untouched files that this release changes."""
    kept: list[str] = field(default_factory=list)
    """Edited files that this release changes."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """Edited notebooks of lessons that were rewritten, and what they are called now."""
    migrated: list[str] = field(default_factory=list)
    """Files whose old names were replaced."""
    unreadable: list[str] = field(default_factory=list)
    """Files that could not be read or parsed, and may still have old names."""
    backups: dict[str, str] = field(default_factory=dict)


def release() -> dict[str, bytes]:
    """The files that this release gives a learner, by their path in a workspace."""
    paths = [*material.NOTEBOOKS.glob("*.ipynb"), *material.EXERCISES.glob("*/*.py")]
    paths += material.MANUAL.glob("*.*")
    return {path.relative_to(material.ROOT).as_posix(): path.read_bytes() for path in sorted(paths)}


def upgrade(root: Path) -> Upgrade:
    """Add what is missing, refresh what is untouched, and replace old names in the rest."""
    files, before, done = release(), Manifest.of(root), Upgrade()
    manifest = before.with_release(files)
    manifest.save(root)
    for backup in root.glob(f".course/{BACKUPS}/*"):  # format 1 hid them from JupyterLab
        (root / BACKUPS).mkdir(exist_ok=True)
        backup.rename(root / BACKUPS / backup.name)
    for name, content in files.items():
        _deliver(root, name, content, before, done)
    replace(manifest, editions=changes().editions).save(root)
    for path in code_files(root):
        if path.stem not in changes().retired:
            _migrate(root, path, done)
    return done


def _deliver(root: Path, name: str, content: bytes, before: Manifest, done: Upgrade) -> None:
    path, shipped = locate(root, name), before.shipped.get(name, ())
    if not os.path.lexists(path):
        write_whole(path, content)
        done.added.append(name)
        return
    where = _relative(root, path)  # Not `name`, if the exercise has moved to another lesson.
    try:
        theirs = path.read_bytes()
    except OSError:
        return  # `_migrate` names it
    typed, newest = text_digest(name, theirs), text_digest(name, content)
    if typed == newest:
        return
    if typed in shipped or name.startswith("docs/"):
        if digest(theirs) not in shipped:  # it has the learner's outputs or notes
            done.backups[where] = _relative(root, back_up(root, path))
        write_whole(path, content)
        done.refreshed.append(where)
    elif changes().editions.get(path.stem, 1) > before.editions.get(path.stem, 1):
        done.set_aside[name] = _relative(root, path.rename(_name_for_theirs(path)))
        write_whole(path, content)
    elif newest not in shipped:
        done.kept.append(where)


def _name_for_theirs(path: Path) -> Path:
    endings = (f"_yours{number if number > 1 else ''}" for number in itertools.count(1))
    paths = (path.with_stem(path.stem + ending) for ending in endings)
    return next(path for path in paths if not os.path.lexists(path))


def _migrate(root: Path, path: Path, done: Upgrade) -> None:
    name = _relative(root, path)
    try:
        theirs = path.read_bytes()
    except OSError:
        done.unreadable.append(name)
        return
    content, unreadable = migrated(name, theirs)
    if unreadable:
        done.unreadable.append(name)
    if content != theirs:
        done.backups[name] = _relative(root, back_up(root, path))
        write_whole(path, content)
        done.migrated.append(name)


def _relative(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix()
