"""Cells as pieces of HTML, none taller than a slide.

Heights are estimates, in pixels of a 1280 x 720 slide, from the type sizes in deck.html. They
decide where a slide ends. The browser then measures each slide, and shrinks it if it is too tall.
"""

import base64
import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pygments
from bs4 import BeautifulSoup, Tag
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from PIL import Image
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_lib.teaching.slides.descriptions import description

ROOM = 700
"""What a slide may hold: its 600 free pixels, shrunk by up to a seventh."""
GAP = 20
CODE_LINE, CODE_COLUMNS = 24, 102
WIDEST = 128
"""Up to this many columns a listing is shrunk, so that a printed table keeps its shape."""
PROSE_LINE, PROSE_COLUMNS = 35, 90


def _formula(latex: str, options: dict[str, bool]) -> str:
    return convert(latex, display="block" if options["display_mode"] else "inline")


_MARKDOWN = MarkdownIt("commonmark").enable("table")
_MARKDOWN.use(dollarmath_plugin, allow_space=False, allow_digits=False, renderer=_formula)


@dataclass(frozen=True)
class Block:
    html: str
    height: int


def elements(markdown: str) -> list[Tag]:
    """The paragraphs, tables, lists and listings of a text."""
    page = BeautifulSoup(_MARKDOWN.render(markdown), "html.parser")
    for link in page.select('a:not([href^="http"])'):  # a deck travels without the course
        link.unwrap()
    return page.find_all(recursive=False)


def _lines(text: str, columns: int) -> int:
    return max(1, math.ceil(len(text) / columns))


def _runs(heights: Sequence[int], good_start: Callable[[int], bool]) -> Iterator[slice]:
    """Cut lines or rows into runs of about equal height, at a good start if one is near.

    >>> list(_runs([100] * 10, lambda i: i == 4))
    [slice(0, 4, None), slice(4, 10, None)]
    """
    start, room = 0, ROOM - GAP
    while (left := sum(heights[start:])) > room and start < len(heights) - 1:
        even = left / math.ceil(left / room)
        ends = [end for end in range(start + 1, len(heights)) if sum(heights[start:end]) <= room]
        _, end = min(
            (abs(sum(heights[start:end]) - even) + room / 3 * (not good_start(end)), end)
            for end in ends or [start + 1]
        )
        yield slice(start, end)
        start = end
    yield slice(start, len(heights))


def listing(text: str, kind: str = "code") -> Iterator[Block]:
    """Python "code", or "printed" text. A long one is cut at blank lines."""
    lines = text.strip("\n").split("\n")
    marked = "\n".join(lines)
    if kind == "code":
        marked = pygments.highlight(marked, PythonLexer(), HtmlFormatter(nowrap=True))
    shown = (marked if kind == "code" else escape(marked)).split("\n")
    wrapped = max(map(len, lines)) > WIDEST
    heights = [CODE_LINE * _lines(line, CODE_COLUMNS if wrapped else WIDEST) for line in lines]
    style = kind + " wrapped" * wrapped
    for run in _runs(heights, lambda i: bool(lines[i].strip()) and not lines[i - 1].strip()):
        if html := "\n".join(shown[run]).strip("\n"):
            yield Block(f'<pre class="{style}">{html}</pre>', sum(heights[run]) + GAP)


def _rows(element: Tag) -> Iterator[Block]:
    """A table or a list, cut between its rows. Each part of a table has the heading."""
    head = str(element.thead or "")
    rows = (element.tbody or element).find_all(recursive=False)
    heights = [PROSE_LINE * _lines(row.text, PROSE_COLUMNS) + 8 for row in rows]
    for run in _runs(heights, lambda _: True):
        first = f' start="{run.start + int(str(element.get("start", "1")))}"' * (
            element.name == "ol"
        )
        html = f"<{element.name}{first}>{head}{''.join(map(str, rows[run]))}</{element.name}>"
        yield Block(html, sum(heights[run]) + PROSE_LINE * bool(head) + GAP)


def of_element(element: Tag) -> Iterator[Block]:
    if element.name == "pre":
        yield from listing(
            element.text, "code" if element.select(".language-python") else "printed"
        )
    elif element.name in ("table", "ul", "ol"):
        yield from _rows(element)
    else:
        yield Block(str(element), PROSE_LINE * _lines(element.text, PROSE_COLUMNS) + GAP)


def prose(markdown: str) -> list[Block]:
    return [block for element in elements(markdown) for block in of_element(element)]


def of_output(output: Any, heading: str) -> Iterator[Block]:
    data = output.get("data", {})
    if png := data.get("image/png"):
        width, height = Image.open(io.BytesIO(base64.b64decode(png))).size
        words = escape(description(output, heading))
        html = f'<img src="data:image/png;base64,{png.strip()}" width="{width}" height="{height}"'
        yield Block(f'{html} alt="{words}">', min(height + GAP, ROOM))
    elif "text/markdown" in data:
        yield from prose(data["text/markdown"])
    else:
        yield from listing(output.get("text") or data.get("text/plain", ""), "printed")
