"""Slides from a lesson's stored notebook: one HTML file that needs no network.

Code, pictures, tables and exercises go on the slides. The prose that leads up to each becomes its
speaker's notes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2
import nbformat
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell, new_notebook
from pygments.formatters import HtmlFormatter

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring.outline import CHECK, SECTION
from course_lib.teaching.checking.exercise import KINDS, Lesson

_WORTH_SHOWING = re.compile(r"^(\||```)", re.MULTILINE)


@dataclass(frozen=True)
class Slide:
    heading: str
    cell: Any
    notes: list[Any]


def _exercise_cell(name: str) -> Any:
    exercise = catalog.find(name)
    where = f"`exercises/{exercise.file.as_posix()}` ({KINDS[exercise.kind]})"
    return new_markdown_cell(f"### Your turn: {exercise.title}\n\n{where}\n\n{exercise.statement}")


def cut(notebook: Any) -> Iterator[Slide]:
    """The slides of a notebook. A cell whose slide type is "skip" is left out."""
    title, *cells = notebook.cells
    yield Slide("", title, [])
    heading, notes = "", []
    for cell in cells:
        if cell.metadata.get("slideshow", {}).get("slide_type") == "skip":
            continue
        if cell.cell_type == "markdown":
            if found := SECTION.search(cell.source):
                heading = found[1].replace("`", "")
                cell = new_markdown_cell(SECTION.sub("", cell.source))
            if heading != "Recap" and not _WORTH_SHOWING.search(cell.source):
                notes.append(cell)
                continue
        elif not heading or cell.source.startswith("progress("):
            continue
        elif exercise := CHECK.search(cell.source):
            cell = _exercise_cell(exercise[1])
        yield Slide(heading, cell, notes)
        notes = []


def deck(lesson: Lesson) -> str:
    """The page that holds a lesson's slides."""
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )

    def as_html(cells: list[Any]) -> str:
        text = exporter.from_notebook_node(new_notebook(cells=cells))[0] if cells else ""
        page = BeautifulSoup(text, "html.parser")
        for link in page.select('a:not([href^="http"])'):  # a deck travels without the course
            link.unwrap()
        return str(page)

    notebook = nbformat.read(material.NOTEBOOKS / f"{lesson.name}.ipynb", as_version=4)
    template = resources.files(__package__).joinpath("slides.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        title=f"{lesson.number} {lesson.title}",
        slides=list(cut(notebook)),
        as_html=as_html,
        code_style=HtmlFormatter().get_style_defs(".highlight"),
    )
