"""What a workspace remembers of the releases that it has been through.

    {"format": 2, "shipped": {path: [digest, ...]}, "editions": {lesson: number}}

A file is untouched if its digest is one that some release shipped at that path. The list only
grows, and is saved before any file changes, so an interrupted `init` leaves nothing to repair.
Format 1 has no editions: every lesson is then in its first.
"""

import codecs
import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Self

from course_lib.teaching.errors import CourseError
from course_lib.teaching.workspace.files import write_whole

FORMAT = 2
MANIFEST = Path(".course", "workspace.json")


def digest(content: bytes) -> str:
    """A byte-order mark or CRLF line ends, which editors and git add unasked, do not count."""
    return hashlib.sha256(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()


def text_digest(name: str, content: bytes) -> str:
    """The digest of what a person types. For a notebook that is its cells, not their outputs."""
    if name.endswith(".ipynb"):
        try:
            cells = [[c["cell_type"], "".join(c["source"])] for c in json.loads(content)["cells"]]
        except (ValueError, LookupError, TypeError):
            return digest(content)
        return digest(json.dumps(cells).encode())
    return digest(content)


@dataclasses.dataclass
class Manifest:
    shipped: dict[str, list[str]] = dataclasses.field(default_factory=dict)
    editions: dict[str, int] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, root: Path) -> Self:
        """If the manifest is lost or damaged, every file counts as edited."""
        try:
            return cls.parse((root / MANIFEST).read_bytes(), str(root))
        except FileNotFoundError:
            return cls()

    @classmethod
    def parse(cls, content: bytes, whose: str) -> Self:
        try:
            stored = json.loads(content)
            if stored["format"] > FORMAT:
                raise CourseError(f"{whose} was made by a later release. Upgrade the course.")
            return cls(
                {name: list(map(str, digests)) for name, digests in stored["shipped"].items()},
                {lesson: int(number) for lesson, number in stored.get("editions", {}).items()},
            )
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            return cls()

    def with_release(self, files: dict[str, bytes]) -> Self:
        shipped = dict(self.shipped)
        for name, content in files.items():
            digests = [*shipped.get(name, ()), digest(content), text_digest(name, content)]
            shipped[name] = list(dict.fromkeys(digests))
        return dataclasses.replace(self, shipped=shipped)

    def save(self, root: Path) -> None:
        stored = {"format": FORMAT, **dataclasses.asdict(self)}
        write_whole(root / MANIFEST, json.dumps(stored, indent=1).encode())
