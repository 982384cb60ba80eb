"""Showing things in a notebook: HTML for the browser, with plain text for anything else."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from course_lib.teaching.checking.result import LABELS, Result, Status

# JupyterLab asks for a file of this name, in a folder that its `tornado_settings` give.
STYLESHEET = Path(__file__).parent / "style/custom.css"
STYLE_SETTINGS = {"static_custom_path": [str(STYLESHEET.parent)]}
COLOURS: dict[Status, str] = {
    "passed": "#0072B2",
    "failed": "#D55E00",
    "todo": "#888888",
    "skipped": "#CC79A7",
}


def shell() -> Any:
    """The IPython shell behind this notebook, or None in a script."""
    running = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return running if hasattr(running, "kernel") else None


def show(text: str, **formats: str) -> None:
    """Display `text`, or the `html`, `markdown` or `png` that says the same."""
    if not shell():
        print(text)
        return
    from IPython.display import display

    bundle = {f"{'image' if kind == 'png' else 'text'}/{kind}": v for kind, v in formats.items()}
    display({"text/plain": text} | bundle, raw=True)


def show_picture(picture: Any, words: str) -> None:
    """Display a matplotlib figure, or anything else that displays itself."""
    if not shell():
        print(words)
    elif hasattr(picture, "savefig"):
        from course_lib.teaching.png import png_text

        show(words, png=png_text(picture))
    elif picture is not None:
        from IPython.display import display

        display(picture)


def keep_listings_unwrapped() -> None:
    """Send the stylesheet to the page, for a JupyterLab that the course did not start."""
    from IPython.display import display

    style = f"<style>{STYLESHEET.read_text()}</style>"
    display({"text/html": style}, raw=True, metadata={"course": "style"})


def relative(path: Path) -> str:
    """`path` as seen from the notebook's folder, where its kernel started. `%cd` moves no link."""
    try:
        return Path(os.path.relpath(path, shell() and shell().starting_dir)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def link(path: Path, label: str) -> str:
    return f'<a href="{quote(relative(path))}">{escape(label)}</a>'


def prose(text: str) -> str:
    """A sentence as HTML, with what stands in backticks set as code.

    >>> prose("Is `<=` to blame?")
    '<div style="white-space:pre-wrap">Is <code>&lt;=</code> to blame?</div>'
    """
    marked = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text))
    return f'<div style="white-space:pre-wrap">{marked}</div>'


def _verbatim(text: str) -> str:
    style = "margin:0;white-space:pre-wrap;word-break:normal;background:none"
    return f'<pre style="{style}">{escape(text)}</pre>'


def card(result: Result, path: Path | None) -> str:
    """A result as HTML. It sets no text or background colour, so it suits any theme."""
    where = f" &middot; {link(path, f'open {path.name}')}" if path else ""
    if path and result.status == "todo":
        where += (
            " <small>(once you have edited it, save it: the check reads the saved file)</small>"
        )
    rows = "".join(
        f'<div style="display:flex;gap:1em"><b style="flex:0 0 8.5em">{label}</b>'
        f"{prose(text) if text in result.likely else _verbatim(text)}</div>"
        for label, text in result.details()
    )
    return (
        f'<div style="border-left:5px solid {COLOURS[result.status]};padding:.3em .8em">'
        f"<b>{LABELS[result.status]}: {result.name}</b>{where}"
        f"{prose(result.message)}{rows}"
        f"{f'<small>{escape(result.how)}</small>' if result.how else ''}</div>"
    )


@contextlib.contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """A bar that appears once a second has gone, and is removed at the end."""
    handle, due = None, time.monotonic() + 1

    def advance(done: float) -> None:
        nonlocal handle, due
        if shell() and time.monotonic() > due:
            from IPython.display import DisplayHandle

            due = time.monotonic() + 0.5
            bar = f'<progress value="{done:.1f}" max="{total}"></progress> {escape(label)}'
            send = handle.update if handle else (handle := DisplayHandle()).display
            send({"text/html": bar}, raw=True, metadata={"course": "progress"})

    try:
        yield advance
    finally:
        if handle:
            handle.update({"text/plain": ""}, raw=True, metadata={"course": "progress"})
