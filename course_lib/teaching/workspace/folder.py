"""A learner's copy of the lessons and exercises.

    notebooks/  exercises/     the learner's to edit
    .course/workspace.json     {"format": 1, "shipped": {path: [digest, ...]}}
    .course/backups/           what `course reset` or a refresh replaced
    .course/cache/             results; may be deleted

A file is untouched if its digest is one that some release shipped at that path. The list only
grows, and is saved before any file changes, so an interrupted `init` leaves nothing to repair.
"""

import codecs
import hashlib
import json
import os
import shutil
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from course_lib.teaching import material
from course_lib.teaching.checking.checker import read_answer
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.errors import CourseError
from course_lib.teaching.workspace.files import write_whole

FORMAT = 1


def _digest(content: bytes) -> str:
    """A byte-order mark or CRLF line ends, which editors and git add unasked, do not count."""
    return hashlib.sha256(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()


def _text_digest(name: str, content: bytes) -> str:
    """The digest of what a person types. For a notebook that is its cells, not their outputs."""
    if name.endswith(".ipynb"):
        try:
            cells = [[c["cell_type"], "".join(c["source"])] for c in json.loads(content)["cells"]]
        except (ValueError, LookupError, TypeError):
            return _digest(content)
        return _digest(json.dumps(cells).encode())
    return _digest(content)


def _release() -> dict[str, bytes]:
    """The files that this release gives a learner, by their path in a workspace."""
    paths = [*material.NOTEBOOKS.glob("*.ipynb"), *material.EXERCISES.glob("*/*.py")]
    return {path.relative_to(material.ROOT).as_posix(): path.read_bytes() for path in sorted(paths)}


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        """The workspace in `folder`. One that was handed in without `.course` will do."""
        if not (folder / ".course").is_dir() and not (folder / "exercises").is_dir():
            raise CourseError(f"{folder} is not a workspace. Make one with `course init DIR`.")
        workspace = cls(folder.resolve())
        workspace.shipped()  # refuses a later format
        return workspace

    @staticmethod
    def around(here: Path) -> Path | None:
        """The workspace that holds a folder; in the checkout, the one that `make lab` makes."""
        for folder in [here.resolve(), *here.resolve().parents]:
            candidate = folder / "workspace" if folder == material.ROOT else folder
            if (candidate / ".course").is_dir():
                return candidate
        return None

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
        return self.root / ".course" / "workspace.json"

    @property
    def cache(self) -> Path:
        return self.root / ".course" / "cache"

    def shipped(self) -> dict[str, list[str]]:
        """The digests shipped at each path. If the list is lost, every file counts as edited."""
        try:
            manifest = json.loads(self.manifest.read_bytes())
            if manifest["format"] > FORMAT:
                raise CourseError(f"{self.root} was made by a later release. Upgrade the course.")
            return {name: list(map(str, digests)) for name, digests in manifest["shipped"].items()}
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            return {}

    def path(self, exercise: Exercise) -> Path:
        return self._locate(f"exercises/{exercise.file.as_posix()}")

    def _locate(self, name: str) -> Path:
        """An exercise that a release moves to another lesson stays where the learner has it."""
        path = self.root / name
        if path.suffix != ".py" or path.exists():
            return path
        return min(self.root.glob(f"exercises/[0-9]*/{path.name}"), default=path)

    def read(self, exercise: Exercise) -> bytes | None:
        """The learner's answer. An untouched stub of an earlier release reads as today's."""
        path = self.path(exercise)
        source = read_answer(path)
        shipped = self.shipped().get(path.relative_to(self.root).as_posix(), ())
        return exercise.stub().encode() if source and _digest(source) in shipped else source

    def init(self) -> dict[str, list[str]]:
        """Add what is missing and refresh what is untouched.

        Returns the paths "added", "refreshed", and "kept" although this release changes them.
        """
        if self.root.resolve() == material.ROOT:
            raise CourseError("That is the course itself. Work in a copy: `course init workspace`.")
        release, before = _release(), self.shipped()
        shipped = dict(before)
        for name, content in release.items():
            digests = [*before.get(name, ()), _digest(content), _text_digest(name, content)]
            shipped[name] = list(dict.fromkeys(digests))
        manifest = {"format": FORMAT, "shipped": shipped}
        write_whole(self.manifest, json.dumps(manifest, indent=1).encode())

        done = defaultdict(list)
        for name, content in release.items():
            path, newest = self._locate(name), _text_digest(name, content)
            if not os.path.lexists(path):
                write_whole(path, content)
                done["added"].append(name)
            elif path.is_file() and _text_digest(name, theirs := path.read_bytes()) != newest:
                if _text_digest(name, theirs) in shipped[name]:
                    if (
                        _digest(theirs) not in shipped[name]
                    ):  # a notebook with the learner's outputs
                        self._back_up(path)
                    write_whole(path, content)
                    done["refreshed"].append(name)
                elif newest not in before.get(name, ()):
                    done["kept"].append(name)
        return done

    def reset(self, exercise: Exercise) -> Path | None:
        """Put the stub back. Returns the backup, unless there was no work to keep."""
        path, stub = self.path(exercise), exercise.stub().encode()
        backup = None if self.read(exercise) in (None, stub) else self._back_up(path)
        write_whole(path, stub)
        return backup

    def _back_up(self, path: Path) -> Path:
        stamp = f"{time.strftime('%Y-%m-%d_%H%M%S')}_{uuid.uuid4().hex[:6]}"
        backup = self.root / ".course" / "backups" / f"{path.stem}_{stamp}{path.suffix}"
        backup.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy2(path, backup))
