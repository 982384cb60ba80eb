"""The learner's own modules, which an answer may import from beside itself.

They ride at the end of the answer, as comments. So an answer stays one run of bytes, with its
lines where they were, and whatever remembers a verdict by those bytes sees a helper change.
"""

import ast
import base64
import contextlib
import functools
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

_CARRIED = re.compile(rb"^# helper (\w+\.py) ([\w+/=]*)$", re.MULTILINE)


@functools.lru_cache(4096)  # a watched room is read every few seconds
def _imported(source: bytes) -> tuple[str, ...]:
    return tuple(_imports_in(source))


def _imports_in(source: bytes) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module


def with_helpers(source: bytes, read_sibling: Callable[[str], bytes | None]) -> bytes:
    """`source`, carrying each file beside it that it imports, and those that they import.

    >>> with_helpers(b"import os, mine", {"mine.py": b"x = 1"}.get)
    b'import os, mine\\n# helper mine.py eCA9IDE='
    """
    names, carried = list(dict.fromkeys(_imported(source))), [source]
    for name in names:
        if name.isidentifier() and (helper := read_sibling(f"{name}.py")) is not None:
            carried.append(b"# helper %s.py %s" % (name.encode(), base64.b64encode(helper)))
            names += [other for other in dict.fromkeys(_imported(helper)) if other not in names]
    return b"\n".join(carried)


def unpack_helpers(path: Path) -> None:
    """Put the helpers that the answer at `path` carries back beside it."""
    for name, content in _CARRIED.findall(path.read_bytes()):
        path.with_name(name.decode()).write_bytes(base64.b64decode(content))


@contextlib.contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let code import the files in `folder`. They are forgotten afterwards, so an edit counts."""
    known = set(sys.modules)
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - known:
            if (folder / f"{name}.py").exists():
                del sys.modules[name]
