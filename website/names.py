"""Which names the API reference has: those of every `__all__`, and all that the manual shows."""

import ast
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from website.public import MODULES

_IMPORT = re.compile(r"from (course_lib[\w.]*) import (\([^)]*\)|\w+(?: as \w+)?(?:, *\w+)*)")
_DOTTED = re.compile(r"\bcourse_lib(?:\.\w+)+(?::\w+)?")


def manual(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def _with_all(root: Path) -> Iterator[str]:
    for path in sorted(root.glob("course_lib/**/*.py")):
        if re.search(r"^__all__\b", path.read_text(encoding="utf-8"), re.MULTILINE):
            yield ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def _shown(text: str) -> Iterator[str]:
    """The library's dotted names in a page.

    >>> list(_shown("from course_lib.a import b, c  # as `course_lib.d:e`"))
    ['course_lib.a.b', 'course_lib.a.c', 'course_lib.a', 'course_lib.d.e']
    """
    for found in _IMPORT.finditer(text):
        (statement,) = ast.parse(found[0]).body
        yield from (f"{found[1]}.{alias.name}" for alias in getattr(statement, "names", ()))
    yield from (name.replace(":", ".") for name in _DOTTED.findall(text))


def _home(dotted: str) -> tuple[str, str]:
    """The module in a dotted name, and the name in it, if any. A made-up name raises an error."""
    if isinstance(pkgutil.resolve_name(dotted), ModuleType):
        return dotted, ""
    parent, _, name = dotted.rpartition(".")
    module, member = _home(parent)
    return module, member or name


def by_module(root: Path) -> dict[str, list[str]]:
    """The public modules come first."""
    names: dict[str, list[str]] = defaultdict(list)
    exporting = list(_with_all(root))
    for module in [*(m for m in MODULES if m in exporting), *exporting]:
        names[module] = list(import_module(module).__all__)
    for page in manual(root):
        for dotted in _shown(page.read_text(encoding="utf-8")):
            try:
                module, name = _home(dotted)
            except (ImportError, AttributeError):
                continue  # such as a file that the page tells its reader to write
            if name not in names[module] and name:
                names[module].append(name)
    return names
