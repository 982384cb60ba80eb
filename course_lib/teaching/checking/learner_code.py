"""Loading a learner's file, catching what it prints, and pointing at its lines."""

import ast
import io
import linecache
import re
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

from course_lib.teaching.checking.runner import Failed

PRINT_LIMIT = 1_000_000


def same_program(first: str | bytes, second: str | bytes) -> bool:
    """Whether two files differ only in comments, docstrings, spacing, line ends and the like.

    >>> same_program("x = 1  # one", b"\\xef\\xbb\\xbfx=1\\r\\n"), same_program("x = 1", "x = (")
    (True, False)
    """
    try:
        return _outline(first) == _outline(second)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _outline(source: str | bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree)


class TooMuchPrinted(BaseException):
    """Not an `Exception`, so that a learner's `except Exception` cannot swallow it."""


class Printed(io.StringIO):
    """Stands in for stdout during one call."""

    def write(self, text: str) -> int:
        if self.tell() + len(text) > PRINT_LIMIT:
            raise TooMuchPrinted
        return super().write(text)

    def close(self) -> None:
        """What was printed is read after the call, so this stays open."""


def clip(text: str, characters: int = 800, lines: int = 20) -> str:
    """The start of `text`, with a mark if there was more.

    >>> clip("abcdef", 3)
    'abc ...'
    """
    text = text.rstrip()
    kept = "\n".join(text[:characters].split("\n")[:lines])
    shown = kept if kept == text else f"{kept} ..."
    return shown.encode(errors="backslashreplace").decode()


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """`error`, then what it was raised from: Triton and the DSL wrap a kernel's errors."""
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__


def quote_lines(path: Path, numbers: Iterable[int]) -> str:
    """These lines of the file, numbered. A deep recursion shows each line once."""
    return "\n".join(
        f"{path.name}, line {number}: {clip(linecache.getline(str(path), number).strip(), 200)}"
        for number in dict.fromkeys(numbers)
    )


def own_lines(error: BaseException, path: Path) -> list[int]:
    """The lines of the learner's file that `error` passed through, outermost first."""
    numbers = []
    for cause in causes(error):
        steps = traceback.walk_tb(cause.__traceback__)
        numbers += [line for frame, line in steps if frame.f_code.co_filename == str(path)]
        if isinstance(cause, SyntaxError) and cause.filename == str(path) and cause.lineno:
            numbers.append(cause.lineno)
        if isinstance(cause, Failed) and cause.line:
            numbers.append(cause.line)
    return numbers


def out_of_memory(error: BaseException) -> bool:
    """Python says so with a `MemoryError`, and torch in the words of a `RuntimeError`."""
    torch_says = re.search("can't allocate memory|out of memory", str(error))
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and bool(torch_says))


def explain(error: BaseException) -> str:
    """One sentence on what went wrong."""
    if isinstance(error, Failed):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"Python cannot read your file: {type(error).__name__}: {error.msg}."
    if isinstance(error, SystemExit):
        return "Your code called sys.exit(). Return a value instead."
    if isinstance(error, TooMuchPrinted):
        return f"Your code printed more than {PRINT_LIMIT:,} characters. Is a loop endless?"
    if out_of_memory(error):
        return "Your code ran out of memory: it asks for too much, or too little is free."
    raised = traceback.format_exception_only(error)[0]
    return f"Your code raised {clip(raised.removeprefix('course_lib.layout.errors.'))}"
