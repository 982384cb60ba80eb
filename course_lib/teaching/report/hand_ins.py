"""What people hand in: whose it is, and where in it the answers are."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os.path import abspath
from pathlib import Path, PurePosixPath

from course_lib.teaching import catalog
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.helper_files import with_helpers
from course_lib.teaching.errors import CourseError
from course_lib.teaching.report.files import Files, Unreadable, files_in
from course_lib.teaching.workspace.manifest import MANIFEST, Manifest, digest

ANSWERS_LIMIT = 16 * 2**20
_LITTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
_NOBODYS_NAME = ("workspace", "gpu-course", "exercises")


@dataclass
class HandIn:
    answers: dict[Exercise, bytes] = field(default_factory=dict)
    """The files that are there. An untouched one, of any release, reads as today's stub."""
    trouble: str = ""
    """Why it could not be read."""


def by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """Name each hand-in by as much of the end of its path as tells them apart.

    >>> list(by_name(map(Path, ["/in/a/workspace", "/in/b.zip", "/in/__MACOSX", "/in/c", "/c"])))
    ['a', 'b', 'in/c', '/c']
    """
    choices = {}
    for path in (Path(abspath(path)) for path in paths):  # a link gives its own name
        if path.name not in _LITTER and not path.name.startswith("."):
            owner = path.with_suffix("") if path.suffix.lower() == ".zip" else path
            while owner.name in _NOBODYS_NAME:
                owner = owner.parent
            ends = [Path(*path.parts[-depth:]) for depth in range(1, len(path.parts) + 1)]
            choices[path] = [owner.name or path.name, *(end.as_posix() for end in ends)]
    while True:
        claims = defaultdict(list)
        for path, names in choices.items():
            claims[names[0]].append(path)
        if len(claims) == len(choices):
            return {name: path for name, (path,) in claims.items()}
        for path in (path for rivals in claims.values() if len(rivals) > 1 for path in rivals):
            choices[path] = choices[path][1:] or choices[path]


def _rationed(files: Files) -> Files:
    """The same files, of which only so much may be read in all."""
    size = 0

    def read(path: PurePosixPath) -> bytes:
        nonlocal size
        content = files[path]()
        if (size := size + len(content)) > ANSWERS_LIMIT:
            raise Unreadable(f"Its answers come to over {ANSWERS_LIMIT >> 20} MB.")
        return content

    return {path: functools.partial(read, path) for path in files}


def _collection(path: PurePosixPath) -> PurePosixPath:
    """The folder that holds a set of answers, with or without a folder for each lesson."""
    in_a_lesson = path.parent.name[:2].isdigit() and path.parent.name[2:3] == "_"
    return path.parent.parent if in_a_lesson else path.parent


def _stubs_shipped_to(collection: PurePosixPath, files: Files) -> set[str]:
    """The digests of the files that the workspace around these answers was given."""
    if not (read_manifest := files.get(collection.parent / MANIFEST.as_posix())):
        return set()
    try:
        manifest = Manifest.parse(read_manifest(), "It")
    except CourseError as error:
        raise Unreadable(str(error)) from None
    return {one for digests in manifest.shipped.values() for one in digests}


def _answers(files: Files, exercises: Sequence[Exercise]) -> dict[Exercise, bytes]:
    """Where a file is there twice, work beats a stub, and then the nearer to the top wins."""
    known = {f"{exercise.name}.py": exercise for exercise in catalog.exercises()}
    paths = [path for path in files if path.name in known]
    paths = [path for path in paths if "exercises" in path.parts] or paths
    if not paths:
        raise Unreadable("It holds no exercise's file.")
    shipped = {folder: _stubs_shipped_to(folder, files) for folder in set(map(_collection, paths))}

    answers: dict[Exercise, bytes] = {}
    worked_in: dict[int, PurePosixPath] = {}
    stubs = {exercise: exercise.stub().encode() for exercise in exercises}

    def read_beside(path: PurePosixPath, name: str) -> bytes | None:
        return files[path.parent / name]() if path.parent / name in files else None

    for path in sorted(paths, key=lambda p: (len(_collection(p).parts), -len(p.parts), p)):
        exercise, folder = known[path.name], _collection(path)
        if exercise not in stubs:
            continue
        with contextlib.suppress(FileNotFoundError):  # an editor may be saving it
            source = files[path]()
            if digest(source) in shipped[folder] or digest(source) == digest(stubs[exercise]):
                answers.setdefault(exercise, stubs[exercise])
                continue
            if (other := worked_in.setdefault(len(folder.parts), folder)) != folder:
                raise Unreadable(f"It has work in both {other} and {folder}. Name one of them.")
            if answers.get(exercise, stubs[exercise]) == stubs[exercise]:
                answers[exercise] = with_helpers(source, functools.partial(read_beside, path))
    return answers


def read(path: Path, exercises: Sequence[Exercise]) -> HandIn:
    """Nothing in the hand-in is changed or run."""
    try:
        with files_in(path) as files:
            return HandIn(_answers(_rationed(files), exercises))
    except Unreadable as error:
        return HandIn(trouble=str(error))
    except OSError as error:
        return HandIn(trouble=f"It cannot be read: {error}.")
