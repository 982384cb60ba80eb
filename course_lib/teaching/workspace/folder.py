"""A learner's copy of the lessons and exercises.

notebooks/  exercises/     the learner's to edit
docs/                      the manual
backups/                   what `course reset` or `course init` replaced
.course/workspace.json     see `manifest`
.course/cache/             results; may be deleted
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from course_lib.teaching import material
from course_lib.teaching.checking.checker import read_answer
from course_lib.teaching.checking.exercise import Exercise, Lesson
from course_lib.teaching.checking.helper_files import with_helpers
from course_lib.teaching.errors import CourseError
from course_lib.teaching.migration import changes
from course_lib.teaching.workspace.files import back_up, is_checkout, locate, write_whole
from course_lib.teaching.workspace.manifest import MANIFEST, Manifest, digest
from course_lib.teaching.workspace.upgrade import Upgrade, upgrade


def _is_workspace(folder: Path) -> bool:
    """Copying a folder often leaves the hidden `.course` behind, so the lessons count too."""
    if (folder / ".course").is_dir():
        return True
    lessons = (path.name for path in folder.glob("exercises/[0-9]*"))
    ours = any((material.EXERCISES / lesson).is_dir() for lesson in lessons)
    return ours and not is_checkout(folder) and folder != material.ROOT


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        """The workspace in `folder`. One that was handed in without `.course` will do."""
        if not (folder / ".course").is_dir() and not (folder / "exercises").is_dir():
            raise CourseError(f"{folder} is not a workspace. Make one with `course init DIR`.")
        Manifest.of(folder)  # refuses a later format
        return cls(folder.resolve())

    @staticmethod
    def around(here: Path) -> Path | None:
        """The workspace that holds a folder; in the checkout, the one that `make lab` makes."""
        for folder in [here.resolve(), *here.resolve().parents]:
            candidate = folder / "workspace" if folder == material.ROOT else folder
            if _is_workspace(candidate):
                return candidate
        return None

    @classmethod
    def for_init(cls, folder: Path | None) -> Self:
        """The workspace that `course init` means. It makes none among another's lessons."""
        if folder is None:
            return cls(cls.around(Path.cwd()) or Path("workspace"))
        folder = folder.expanduser()
        if folder.is_file():
            raise CourseError(f"{folder} is a file. A workspace is a folder.")
        outer = cls.around(folder)
        parts = [outer / "notebooks", outer / "exercises"] if outer else []
        return cls(outer if outer and any(map(folder.resolve().is_relative_to, parts)) else folder)

    @classmethod
    def find(cls) -> Self:
        """The workspace that COURSE_WORKSPACE names, or else the one around the current folder."""
        if folder := os.environ.get("COURSE_WORKSPACE") or cls.around(Path.cwd()):
            return cls.at(Path(folder))
        raise CourseError(
            "This folder is not in a course workspace. Make one with `course init DIR`, "
            "then `cd DIR` and `course lab`."
        )

    @property
    def manifest(self) -> Path:
        return self.root / MANIFEST

    @property
    def cache(self) -> Path:
        return self.root / ".course" / "cache"

    def path(self, exercise: Exercise) -> Path:
        return locate(self.root, f"exercises/{exercise.file.as_posix()}")

    def notebook(self, lesson: str) -> Path:
        return self.root / "notebooks" / f"{lesson}.ipynb"

    def read(self, exercise: Exercise) -> bytes | None:
        """The learner's answer, with its helpers. An untouched older stub reads as today's."""
        path = self.path(exercise)
        source = read_answer(path)
        shipped = Manifest.of(self.root).shipped.get(path.relative_to(self.root).as_posix(), ())
        if source and digest(source) in shipped:
            return exercise.stub().encode()
        return source and with_helpers(source, lambda name: read_answer(path.with_name(name)))

    def retired(self, lessons: Sequence[Lesson] = ()) -> list[str]:
        """A sentence for each file, of these lessons or of any, whose exercise is gone."""
        return [
            f"{path.relative_to(self.root).as_posix()} is retired, and no longer counts. "
            f"The exercise {successor} replaces it."
            for name, successor in changes().retired.items()
            for path in sorted(self.root.glob(f"exercises/[0-9]*/{name}.py"))
            if not lessons or any(path.parent.name == lesson.name for lesson in lessons)
        ]

    def init(self) -> Upgrade:
        """Make the workspace, or bring it up to this release."""
        if self.root.resolve() == material.ROOT or is_checkout(self.root):
            raise CourseError("That is the course itself. Work in a copy: `course init workspace`.")
        return upgrade(self.root)

    def reset(self, what: Exercise | Lesson) -> Path | None:
        """Put a stub or a notebook back. Returns the backup, unless there was no work to keep."""
        if isinstance(what, Exercise):
            path, content = self.path(what), what.stub().encode()
            untouched = self.read(what) == content
        else:
            path = self.notebook(what.name)
            content = (material.NOTEBOOKS / path.name).read_bytes()
            untouched = read_answer(path) == content
        backup = None if untouched or not os.path.lexists(path) else back_up(self.root, path)
        write_whole(path, content)
        return backup
