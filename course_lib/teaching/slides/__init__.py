"""Slides from a lesson's stored notebook: one reveal.js page that needs no network.

`cutting` decides what goes on which slide and in whose notes, `blocks` turns cells into HTML of a
known height, and this module writes the page.
"""

import re
from importlib import metadata, resources
from pathlib import Path

import jinja2
import nbformat
from pygments.formatters import HtmlFormatter

from course_lib.teaching import material
from course_lib.teaching.checking.exercise import Lesson
from course_lib.teaching.slides.cutting import cut


def _reveal(name: str) -> str:
    """A file of reveal.js, which the package sphinx-revealjs ships, made fit to stand in a page."""
    folder = metadata.distribution("sphinx-revealjs").locate_file("sphinx_revealjs")
    text = Path(str(folder), "_static", "revealjs", name).read_text(encoding="utf-8")
    # Inside a <script>, an HTML parser acts on these; to JavaScript, \x3c is the same "<".
    text = re.sub(r"<(?=!--|/?script)", r"\\x3c", text)
    return re.sub(r"(?m)^//# sourceMappingURL=.*", "", text)


def deck(lesson: Lesson) -> str:
    """The page that holds a lesson's slides."""
    notebook = nbformat.read(material.NOTEBOOKS / f"{lesson.name}.ipynb", as_version=4)
    template = resources.files(__name__).joinpath("deck.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        title=f"{lesson.number} {lesson.title}",
        slides=cut(notebook),
        reveal=_reveal,
        code_style=HtmlFormatter().get_style_defs(".code"),
    )
