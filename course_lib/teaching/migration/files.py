"""A learner's Python file or notebook with its old names replaced. Nothing is written here."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from course_lib.teaching.migration.table import Changes, changes

# IPython's own lines, such as `%matplotlib inline`, pass through the parser as comments.
_MAGIC, _HIDDEN = (
    re.compile(r"^([ \t]*)(?=[%!]+[\w.]|[\w.]+\?+$)", re.MULTILINE),
    "pass #\N{PILCROW SIGN}",
)


class Migrated(NamedTuple):
    content: bytes
    unreadable: bool = False
    """It may have old names in code that does not parse. That code is as it was."""


def migrated(name: str, content: bytes, table: Changes | None = None) -> Migrated:
    """The file called `name`, with today's names.

    >>> table = Changes(renamed={"course_lib.old": "course_lib.new"})
    >>> migrated("a.py", b"from course_lib import old  # mine\\r\\n", table).content
    b'from course_lib import new as old  # mine\\r\\n'
    """
    table = table or changes()
    if not table.may_apply(content.decode(errors="replace").replace("\\n", " ")):
        return Migrated(content)

    import libcst

    from course_lib.teaching.migration.rewriting import Rewriter

    def rewrite(source: bytes) -> bytes | None:
        try:
            tree = libcst.parse_module(source)
            new = rewriter.rewrite(tree)
        except (libcst.ParserSyntaxError, SyntaxError, UnicodeError, RecursionError):
            return None
        return source if new.code == tree.code else new.bytes

    rewriter = Rewriter(table)
    if name.endswith(".ipynb"):
        return _notebook(content, table, rewrite)
    new = rewrite(content)
    return Migrated(content, unreadable=True) if new is None else Migrated(new)


def _notebook(content: bytes, table: Changes, rewrite: Callable[[bytes], bytes | None]) -> Migrated:
    try:
        notebook = json.loads(content)
        cells = [(c, "".join(c["source"])) for c in notebook["cells"] if c["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError):
        return Migrated(content, unreadable=True)
    changed = unreadable = False
    for cell, text in cells:
        new = rewrite(text.encode()) or rewrite(_MAGIC.sub(rf"\1{_HIDDEN}", text).encode())
        if new is None:
            unreadable |= table.may_apply(text)
        elif (source := new.decode().replace(_HIDDEN, "")) != text:
            cell["source"], changed = source.splitlines(keepends=True), True
    if changed:
        content = (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
    return Migrated(content, unreadable)


def has_old_names(source: bytes) -> bool:
    """Whether `course init` would rewrite this Python file."""
    return migrated(".py", source).content != source
