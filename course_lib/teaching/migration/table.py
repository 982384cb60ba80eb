"""The table of what has moved or gone since the first release."""

import functools
import re
import tomllib
from dataclasses import dataclass, field

from course_lib.teaching import material


@dataclass(frozen=True)
class Changes:
    """What `course_lib/lessons/changes.toml` holds. That file explains its three parts.

    >>> table = Changes(renamed={"a.b": "c.d", "a.b:f": "e:g"})
    >>> table.module("a.b.inner"), table.module("a.bb")
    ('c.d.inner', 'a.bb')
    >>> table.member("a.b", "f"), table.member("a.b", "h"), table.member("a", "b")
    (('e', 'g'), ('c.d', 'h'), ('c', 'd'))
    """

    renamed: dict[str, str] = field(default_factory=dict)
    retired: dict[str, str] = field(default_factory=dict)
    editions: dict[str, int] = field(default_factory=dict)

    def module(self, name: str) -> str:
        """Today's name for a module, which may have moved with its package."""
        if name in self.renamed:
            return self.renamed[name]
        package, _, last = name.rpartition(".")
        return f"{self.module(package)}.{last}" if package else name

    def member(self, module: str, name: str) -> tuple[str, str]:
        """Today's module and name for `from module import name`."""
        new = self.renamed.get(f"{module}:{name}") or self.module(f"{module}.{name}")
        home, _, name = new.replace(":", ".").rpartition(".")
        return home, name

    def may_apply(self, text: str) -> bool:
        """False if some word of every old name is missing. That spares most files a parser."""
        words = set(re.findall(r"\w+", text))
        return any(words.issuperset(re.split("[.:]", old)) for old in self.renamed)


@functools.cache
def changes() -> Changes:
    """This release's table."""
    return Changes(**tomllib.loads(material.CHANGES.read_text(encoding="utf-8")))
