"""The Python files in a folder or a zip file that a stranger made.

No link is followed, since it could lead to the instructor's files, and a zip file is read in
memory, so that no name in it is ever a path on this machine.
"""

import contextlib
import functools
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from course_lib.teaching.checking.checker import FILE_LIMIT

ZIP_LIMIT = 100 * 2**20
MOST_ENTRIES = 50_000
DEEPEST = 8
"""Folders within folders."""
_NO_ANSWERS = {"__MACOSX", "__pycache__", "site-packages", "solutions", "course_lib", "tests"}

Files = dict[PurePosixPath, Callable[[], bytes]]
"""Each file's path, and a call that reads it: up to one byte more than an answer may have."""


class Unreadable(Exception):
    """Why there is nothing to grade, as a sentence for the learner's row."""


def _worth_entering(folder: str) -> bool:
    return folder == ".course" or not (folder.startswith(".") or folder in _NO_ANSWERS)


def _open_below(folder: Path, path: PurePosixPath) -> BinaryIO:
    """Open one step at a time: on a hub, the owner can swap in a link at any moment."""
    if os.open not in os.supports_dir_fd:
        return open(folder / path, "rb")
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    for part in path.parts:
        parent = descriptor
        try:
            descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        finally:
            os.close(parent)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise FileNotFoundError(0, "Not a file", str(path))
    return open(descriptor, "rb")


def _read_file(folder: Path, path: PurePosixPath) -> bytes:
    with _open_below(folder, path) as file:
        return file.read(FILE_LIMIT + 1)


def _walk(folder: Path) -> Iterator[PurePosixPath]:
    waiting, entries = [PurePosixPath()], 0
    while waiting:
        here = waiting.pop()
        with contextlib.suppress(FileNotFoundError), os.scandir(folder / here) as listing:
            for entry in listing:
                if (entries := entries + 1) > MOST_ENTRIES:
                    raise Unreadable(f"It holds over {MOST_ENTRIES:,} files.")
                if entry.is_file(follow_symlinks=False):
                    yield here / entry.name
                elif entry.is_dir(follow_symlinks=False) and _worth_entering(entry.name):
                    waiting += [here / entry.name] if len(here.parts) < DEEPEST else []


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & 1:
        raise Unreadable("The zip file has a password.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods with no bound on memory.
        raise Unreadable("The zip file is not compressed in the usual way, which is Deflate.")
    with archive.open(member) as file:
        return file.read(FILE_LIMIT + 1)


@contextlib.contextmanager
def _unzipped(file: BinaryIO) -> Iterator[Files]:
    if os.fstat(file.fileno()).st_size > ZIP_LIMIT:
        raise Unreadable(f"The zip file is over {ZIP_LIMIT >> 20} MB. Only exercises/ is needed.")
    try:
        with zipfile.ZipFile(file) as archive:
            if len(archive.infolist()) > MOST_ENTRIES:
                raise Unreadable(f"It holds over {MOST_ENTRIES:,} files.")
            members = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist()}
            yield {
                path: functools.partial(_read_member, archive, member)
                for path, member in members.items()
                if len(path.parts) <= DEEPEST + 1
                and all(map(_worth_entering, path.parent.parts))
                and not stat.S_ISLNK(member.external_attr >> 16)
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise Unreadable(f"The zip file is damaged ({error}).") from None


@contextlib.contextmanager
def files_in(path: Path) -> Iterator[Files]:
    """The files of a folder, of a zip file, or of the one zip file in a folder with no Python."""
    if not path.exists():
        raise Unreadable("There is no such folder or file.")
    if path.is_dir():
        if not os.listdir(path):
            raise Unreadable("The folder is empty. On a hub, that means not signed in yet.")
        found = list(_walk(path))
        zips = [f for f in found if f.suffix.lower() == ".zip" and not f.name.startswith(".")]
        if len(zips) == 1 and not any(f.suffix == ".py" for f in found):
            with _open_below(path, zips[0]) as file, _unzipped(file) as files:
                yield files
        else:
            yield {f: functools.partial(_read_file, path, f) for f in found}
    elif path.is_file() and path.suffix.lower() == ".zip":
        with open(path, "rb") as file, _unzipped(file) as files:
            yield files
    else:
        raise Unreadable("It is neither a folder nor a .zip file.")
