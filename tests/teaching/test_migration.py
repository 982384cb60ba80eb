"""Old names are replaced, and nothing else in a learner's file changes."""

import codecs
import json
import pkgutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.teaching import catalog, machine, material
from course_lib.teaching.checking.checker import check_source
from course_lib.teaching.migration import Changes, changes, migrated

TABLE = Changes(
    renamed={
        "course_lib.a.old": "course_lib.b.new",
        "course_lib.a.split:gone": "course_lib.c:gone",
        "course_lib.a.split:was": "course_lib.c:now",
    }
)
REWRITES = {
    "from course_lib.a.old import f,g  # both": "from course_lib.b.new import f,g  # both",
    "from course_lib.a.old.inner import *": "from course_lib.b.new.inner import *",
    "from course_lib.a import old": "from course_lib.b import new as old",
    "from course_lib.a import old as mine": "from course_lib.b import new as mine",
    "from course_lib.a import old as new": "from course_lib.b import new",
    "import os, course_lib.a.old as m": "import os, course_lib.b.new as m",
    "import course_lib.a.old\ncourse_lib.a.old.f()": (
        "import course_lib.b.new\ncourse_lib.b.new.f()"
    ),
    "def f():\n\tfrom course_lib.a.split import stays, was  # why": (
        "def f():\n\tfrom course_lib.a.split import stays  # why\n"
        "\tfrom course_lib.c import now as was"
    ),
    "from course_lib.a.split import (  # first\n    gone,  # second\n    stays,\n)": (
        "from course_lib.c import (  # first\n    gone,  # second\n    )\n"
        "from course_lib.a.split import (stays,\n)"
    ),
    "from course_lib.a import split as s\nx = s.was(s.stays)": (
        "from course_lib.a import split as s\nimport course_lib.c\nx = course_lib.c.now(s.stays)"
    ),
    "show('course_lib.a.old:C.f', \"course_lib.a.split:was\", f'course_lib.a.old:{x}')": (
        "show('course_lib.b.new:C.f', \"course_lib.c:now\", f'course_lib.b.new:{x}')"
    ),
}
UNCHANGED = [
    "# from course_lib.a import old",
    "print('course_lib.a.old has moved', 'see course_lib.a.old')",
    "from course_lib.a import older, split",
    "from .course_lib.a import old",
    "old = thing.course_lib.a.old",
]


def rewritten(content, name="x.py"):
    return migrated(name, content, TABLE).content


@pytest.mark.parametrize(
    ("old", "new"), [*REWRITES.items(), *zip(UNCHANGED, UNCHANGED, strict=True)]
)
def test_each_way_of_naming_is_rewritten(old, new):
    assert rewritten(f"{old}\n".encode()).decode() == f"{new}\n"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*REWRITES, *UNCHANGED, "", "größe = 1  # é"]), max_size=5),
    st.sampled_from([b"", codecs.BOM_UTF8]),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_a_file_keeps_the_way_it_was_saved_and_a_second_run_changes_nothing(lines, mark, newline):
    clean = "\n".join(["pass", *lines, ""]).encode()
    saved = rewritten(mark + clean.replace(b"\n", newline))
    assert saved == mark + rewritten(clean).replace(b"\n", newline)
    assert rewritten(saved) == saved
    compile(saved, "x.py", "exec")


def test_a_notebook_is_one_program_and_keeps_its_magics_prose_and_outputs():
    def notebook(*sources):
        cells = [{"cell_type": "markdown", "source": ["from course_lib.a import old"]}]
        for source in sources:
            lines = source.splitlines(keepends=True)
            cells.append({"cell_type": "code", "source": lines, "outputs": ["é"]})
        return {"cells": cells, "metadata": {"mine": 1}}

    same = ["from course_lib.a import split", "half = (course_lib.a.old"]
    old = notebook(*same, "%%time\n!ls\nsplit.gone()", "%pwd\nimport course_lib.a.old")
    content, unreadable = migrated("x.ipynb", json.dumps(old).encode(), TABLE)
    moved = "%%time\n!ls\nimport course_lib.c\ncourse_lib.c.gone()"
    assert json.loads(content) == notebook(*same, moved, "%pwd\nimport course_lib.b.new")
    assert unreadable


@pytest.mark.parametrize("name", ["x.py", "x.ipynb"])
@pytest.mark.parametrize("damage", [b"def (", b"\xff\xfe", b"\0"])
def test_a_file_that_does_not_parse_is_left_alone(name, damage):
    content = b"import course_lib.a.old\n" + damage
    assert migrated(name, content, TABLE) == (content, True)


def test_a_check_that_meets_an_old_name_says_to_run_init():
    exercise = catalog.find("best_index")
    old = f"from course_lib.layout.gaps import complement\n{exercise.solution()}".encode()
    result = check_source(exercise, old)
    assert result.status == "failed" and "course init" in result.message
    assert check_source(exercise, migrated("x.py", old).content).status == "passed"


@pytest.mark.slow
def test_every_row_of_the_table_leads_to_something_that_stays():
    if reason := machine.why_unavailable(["triton", "cutlass"]):
        pytest.skip(reason)
    table = changes()
    for new in table.renamed.values():
        assert pkgutil.resolve_name(new) is not None
        module, _, name = new.partition(":")
        assert table.member(module, name) == (module, name) if name else table.module(new) == new
    assert len(table.retired) <= 8
    for name, successor in table.retired.items():
        assert catalog.find(successor) and not list(material.EXERCISES.glob(f"*/{name}.py"))
    assert set(table.editions) <= set(catalog.lesson_names())
