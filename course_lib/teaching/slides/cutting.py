"""From a notebook to slides.

Code, outputs, tables, formulas and exercises are shown. The rest of the prose is what the speaker
says, and goes into the notes of the slide that it is about.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from bs4 import Tag

from course_lib.teaching import catalog
from course_lib.teaching.authoring.outline import CHECK
from course_lib.teaching.checking.exercise import KINDS, Exercise
from course_lib.teaching.slides import blocks
from course_lib.teaching.slides.blocks import Block


@dataclass
class Slide:
    heading: str
    blocks: list[Block]
    notes: list[str] = field(default_factory=list)


@dataclass
class _Exhibit:
    """One thing to show, on as many slides as it takes, and what is said before and after it."""

    heading: str
    blocks: list[Block]
    is_exercise: bool = False
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def slides(self) -> list[Slide]:
        slides = [Slide(self.heading, [], list(self.before))]
        room = blocks.ROOM + 80 * self.is_exercise  # worth a smaller type: the room works from it
        for block in self.blocks:
            held = slides[-1].blocks
            if held and sum(b.height for b in held) + block.height > room:
                slides.append(Slide(f"{self.heading} (continued)", [], list(self.before)))
            slides[-1].blocks.append(block)
        slides[-1].notes += self.after
        return slides


def _starting_code(exercise: Exercise) -> str:
    """The learner's file, less its statement and its imports."""
    stub = exercise.stub()
    lines, (statement, *rest) = stub.splitlines(), ast.parse(stub).body
    imports = [node for node in rest if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in reversed([statement, *imports]):
        del lines[node.lineno - 1 : node.end_lineno]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _exercise(exercise: Exercise, outputs: list[Block]) -> _Exhibit:
    where = f"`exercises/{exercise.file.as_posix()}` ({KINDS[exercise.kind]})"
    task = blocks.prose(f"{where}\n\n{exercise.statement}")
    shown = [*task, *blocks.listing(_starting_code(exercise))]
    if re.search(r"\b(in|from) the lesson\b|\bthe picture\b", " ".join(exercise.statement.split())):
        shown += outputs
    return _Exhibit(f"Your turn: {exercise.title.replace('`', '')}", shown, is_exercise=True)


def _of_code(cell: Any, heading: str, outputs: list[Block]) -> Iterator[_Exhibit]:
    """`outputs` are the latest that were shown, which an exercise may ask about."""
    if names := CHECK.findall(cell.source):
        yield from (_exercise(catalog.find(name), outputs) for name in names)
    elif not cell.source.startswith("progress("):
        only_quotes = re.fullmatch(r"show_source\([^()]*\)\s*", cell.source)
        shown = [] if only_quotes else list(blocks.listing(cell.source))
        outputs[:] = [block for one in cell.outputs for block in blocks.of_output(one, heading)]
        yield _Exhibit(heading, shown + outputs)


def _share(said: list[Tag], earlier: _Exhibit, later: _Exhibit) -> None:
    """Share out the prose between two exhibits of one section.

    A lesson first explains what was just shown, and then leads on. So the last paragraph belongs to
    the later one; of a lone paragraph, the last sentence does.
    """
    texts = [str(paragraph) for paragraph in said]
    if len(said) != 1 or (earlier.is_exercise and not later.is_exercise):
        earlier.after += texts[:-1]
        later.before += texts[-1:]
        return
    *first, last = re.split(r"(?<=[.?!])\s+(?=[A-Z])", said[0].text)
    if first and not earlier.is_exercise:
        earlier.after += texts
        lead = Tag(name="p")
        lead.string = f"... {last}"
        later.before.append(str(lead))
    else:
        later.before += texts


def _exhibits(cells: Iterable[Any], opening: _Exhibit) -> list[_Exhibit]:
    exhibits, heading, section_begins = [opening], "", False
    said: list[Tag] = []
    outputs: list[Block] = []

    def show(exhibit: _Exhibit) -> None:
        nonlocal section_begins
        if section_begins:
            exhibit.before += map(str, said)
        else:
            _share(said, exhibits[-1], exhibit)
        exhibits.append(exhibit)
        said.clear()
        section_begins = False

    def end_section() -> None:
        if section_begins:  # it had nothing but prose, which is then what there is to show
            text = [block for element in said for block in blocks.of_element(element)]
            exhibits.extend([_Exhibit(heading, text)] if text else [])
        else:
            exhibits[-1].after += map(str, said)
        said.clear()

    for cell in cells:
        if cell.cell_type == "code" and heading:
            for exhibit in _of_code(cell, heading, outputs):
                show(exhibit)
        for element in blocks.elements(cell.source) if cell.cell_type == "markdown" else ():
            if element.name == "h2":
                end_section()
                heading, section_begins = element.text, True
            elif element.name in ("table", "pre", "ul", "ol", "div", "blockquote"):
                show(_Exhibit(heading, list(blocks.of_element(element))))
            else:
                said.append(element)
    end_section()
    return exhibits


def cut(notebook: Any) -> list[Slide]:
    """The slides of a notebook. A cell whose slide type is "skip" is left out."""
    title, *cells = notebook.cells
    kept = [c for c in cells if c.metadata.get("slideshow", {}).get("slide_type") != "skip"]
    name, *introduction = blocks.elements(title.source)
    opening = _Exhibit(name.text, [b for part in introduction for b in blocks.of_element(part)])
    return [slide for exhibit in _exhibits(kept, opening) for slide in exhibit.slides()]
