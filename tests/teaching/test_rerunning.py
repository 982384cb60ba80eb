"""After Run All, any cell of a lesson can be run again, and shows what it showed."""

import re

import nbformat
import pytest

from course_lib.teaching import catalog, machine, material
from course_lib.teaching.authoring import notebooks

# These show something new each time on purpose, or only what the learner's files hold.
CHANGING = re.compile(r"^(check|hint|progress)\(", re.MULTILINE)


def shown(cell):
    """A cell's words and pictures. Where in memory something lies may differ."""
    parts = [
        output.get("text") or output["data"].get("image/png") or output["data"]["text/plain"]
        for output in cell.outputs
        if "course" not in output.get("metadata", {})
    ]
    return re.sub(r"0x[0-9a-f]{6,}|\b[0-9a-f]{16}\b", "0x", "".join(parts))


@pytest.mark.slow
@pytest.mark.skipif(machine.has_gpu(), reason="measured times differ from run to run")
@pytest.mark.parametrize("lesson", catalog.lesson_names())
def test_each_cell_can_be_run_again(lesson, tmp_path):
    notebook = nbformat.read(material.NOTEBOOKS / f"{lesson}.ipynb", as_version=4)
    cells = [c for c in notebook.cells if c.cell_type == "code" and not CHANGING.search(c.source)]
    sources = [cell.source for cell in cells]
    notebook.cells = [nbformat.v4.new_code_cell(text) for text in sources + sources[::-1]]
    nbformat.write(notebook, tmp_path / "twice.ipynb")
    ran = notebooks.execute(tmp_path / "twice.ipynb").cells
    pairs = zip(ran[: len(sources)], reversed(ran), strict=False)
    differing = [first.source for first, again in pairs if shown(first) != shown(again)]
    assert not differing, "\n-----\n".join(differing)
