"""Lifting an answer out of the library, for the shapes that answers take."""

import sys

import pytest

import course_lib
from course_lib.teaching.authoring import excerpt, generate
from course_lib.teaching.catalog import Exercise, Mistake

LIBRARY = '''
import math

import kernels

LIMIT = 4


def _secret(x):
    return math.floor(x)


def prerequisite(x):
    return x


@kernels.jit
def step(x):
    """What a step does."""
    # how it does it
    return _secret(prerequisite(x))


def kernel(x):
    return step(x) + LIMIT


def launch(x):
    return kernel(x)


class Box:
    def get(self):
        return 1

    @property
    def size(self):
        # a give-away
        return 2
'''


@pytest.fixture
def files(tmp_path, monkeypatch):
    (tmp_path / "course_lib").mkdir()
    (tmp_path / "course_lib" / "__init__.py").touch()
    (tmp_path / "course_lib" / "sample.py").write_text(LIBRARY)
    monkeypatch.setattr(course_lib, "__file__", str(tmp_path / "course_lib" / "__init__.py"))

    def files(answer, **fields):
        words = {"title": "", "statement": "", "hints": ("", "", ""), "why": "", "mistakes": []}
        return generate._code(
            Exercise("x", answer=f"course_lib.sample:{answer}", **words, **fields)
        )

    yield files
    excerpt._module.cache_clear()


def test_what_lies_between_the_entry_and_the_written_part_is_copied(files):
    stub, solution = files("launch", writes=["step"])
    assert "kernels" not in sys.modules
    for text in (stub, solution):
        assert "def launch" in text and "def kernel" in text and "@kernels.jit" in text
        assert "from course_lib.sample import prerequisite" in text
        assert "import step" not in text and "import kernel\n" not in text
    assert '"""What a step does."""\n    raise NotImplementedError' in stub
    assert "_secret" not in stub and "how it does it" not in stub
    assert "def _secret" in solution


def test_one_method_of_a_class_can_be_the_exercise(files):
    stub, _ = files("Box", writes=["Box.size"])
    assert "return 1" in stub and "return 2" not in stub and "give-away" not in stub
    assert files("Box")[0].count("raise NotImplementedError") == 2


def test_a_mistake_can_replace_a_definition_and_must_match_exactly_once(files):
    _, solution = files("launch", writes=["step"])
    wrong = Mistake("", code="def step(x):\n    return 0").apply(solution)
    assert "def step(x):\n    return 0\n" in wrong and "@kernels.jit" not in wrong
    for old in ("return", "nowhere"):
        with pytest.raises(ValueError, match="not once"):
            Mistake("", (old, "")).apply(solution)
