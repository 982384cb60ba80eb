"""A stub or notebook stays in a workspace for years, so each name that it imports is a promise."""

import ast
import json
import re
from importlib import import_module

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from course_lib.teaching import catalog, material
from course_lib.teaching.machine import why_unavailable
from website.public import MODULES


def sources(lesson):
    for folder in (material.EXERCISES, material.SOLUTIONS):
        yield from (path.read_bytes() for path in (folder / lesson).glob("*.py"))
    for cell in json.loads((material.NOTEBOOKS / f"{lesson}.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            yield TransformerManager().transform_cell("".join(cell["source"]))


def imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_promised(name, lesson):
    module, _, last = name.rpartition(".")
    if name in MODULES or re.match(rf"course_lib\.(examples|lessons\.l{lesson})\.", name):
        return True
    return module in MODULES and last in import_module(module).__all__


@pytest.mark.parametrize("lesson", catalog.lesson_names())
def test_a_learners_files_import_only_what_is_promised(lesson):
    if reason := why_unavailable(["triton", "cutlass"]):
        pytest.skip(reason)
    names = {name for source in sources(lesson) for name in imported(source)}
    ours = sorted(name for name in names if name.startswith("course_lib."))
    assert ours and [name for name in ours if not is_promised(name, lesson)] == []


@pytest.mark.parametrize(
    "name",
    [
        "course_lib.topk.cute_backend",
        "course_lib.topk.triton_backend.pipeline.narrow",
        "course_lib.lessons.l01_shapes_and_strides.cases",
        "course_lib.lessons.shared.ladder",
    ],
)
def test_insides_and_other_lessons_are_not_promised(name):
    assert not is_promised(name, "00_start_here")
