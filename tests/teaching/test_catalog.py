"""What must hold for every exercise. `--lesson 03` chooses one lesson."""

import json
import re

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring import generate
from course_lib.teaching.authoring.notebooks import SIZE_LIMIT
from course_lib.teaching.checking.checker import check_source
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.machine import why_unavailable


@pytest.fixture(scope="module")
def judge():
    def judge(exercise, text):
        if reason := why_unavailable([*exercise.runner.needs, *exercise.needs]):
            pytest.skip(reason)
        return supervisor.judge(exercise, text.encode())

    with Supervisor(trusted=True) as supervisor:
        yield judge


def test_the_generated_files_are_up_to_date(lesson):
    pytest.importorskip("ruff")
    command = f"python -m course_lib.teaching.authoring generate {lesson.number}"
    assert generate.on_disk(lesson) == generate.render(lesson), f"run: {command}"


def test_the_entries_are_complete(lesson):
    for entry in lesson.exercises:
        assert re.fullmatch(r"[a-z][a-z0-9_]*", entry.name)
        assert len(list(material.EXERCISES.glob(f"*/{entry.name}.py"))) == 1, "a name is taken"
        assert catalog.find(entry.name) is entry
        assert entry.title and entry.statement and entry.why
        assert len(entry.hints) == 3 and len(entry.mistakes) >= 2
        assert entry.same or entry.law, f"{entry.name} would accept anything"


def test_the_stub_is_to_do_and_would_not_pass(exercise, judge):
    assert check_source(exercise, exercise.stub().encode()).status in ("todo", "skipped")
    result = judge(exercise, exercise.stub())
    assert result.status != "passed" and not result.stopped, str(result)


def test_the_solution_passes(exercise, judge):
    result = judge(exercise, exercise.solution())
    assert result.status == "passed", str(result)


def test_each_mistake_is_rejected_and_named(exercise, judge):
    for mistake in exercise.mistakes:
        result = judge(exercise, mistake.apply(exercise.solution()))
        assert result.status == "failed" and not result.stopped, f"{mistake.why}\n{result}"
        assert not re.search("NameError|ImportError|cannot read", result.message), str(result)
        if result.case or exercise.kind == "predict":
            assert mistake.why in result.likely, str(result)


def test_the_notebook_is_stored_and_checks_each_exercise_in_order(lesson):
    path = material.NOTEBOOKS / f"{lesson.name}.ipynb"
    text = path.read_text(encoding="utf-8")
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    code = "\n".join("".join(cell["source"]) for cell in cells)
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    checked = re.findall(r'^check\("(\w+)"\)', code, re.MULTILINE)
    assert list(dict.fromkeys(checked)) == [exercise.name for exercise in lesson.exercises]
    # The whole map would judge every changed file of the course, which can take minutes.
    assert re.findall(r"^progress\(.*\)", code, re.MULTILINE) == [f'progress("{lesson.number}")']
    assert path.stat().st_size <= SIZE_LIMIT
    text = re.sub(r'"image/png": "[^"]*"', "", text)  # base64 can spell a path by chance
    assert not re.search(r"/tmp/|/home/|/root/|site-packages", text), "a path of one machine"
    assert str(material.ROOT) not in text


def test_each_timing_cell_has_its_stored_figures(lesson):
    notebook = json.loads((material.NOTEBOOKS / f"{lesson.name}.ipynb").read_bytes())
    text = "\n".join(json.dumps(cell.get("outputs")) for cell in notebook["cells"])
    assert "this measurement has not been stored" not in text


def test_the_lesson_links_to_the_manual(lesson):
    text = (material.NOTEBOOKS / f"{lesson.name}.ipynb").read_text(encoding="utf-8")
    pages = re.findall(r"\]\(\.\./docs/([\w-]+\.md)", text)
    assert pages and all((material.MANUAL / page).exists() for page in pages)
