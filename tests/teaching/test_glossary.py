"""Each term of docs/glossary.md is defined where it says, and is not used before."""

import json
import re

import pytest

from course_lib.teaching import catalog, material

PAGE = (material.MANUAL / "glossary.md").read_text(encoding="utf-8")
TERMS = re.findall(r"^\| (\*?)([^|*]+)\*? \| \[(\d\d)\]", PAGE, re.MULTILINE)
LOOKS_AHEAD = re.compile(r"[Ll]essons? \[?\d\d|[Pp]art \d|\d\d–\d\d")  # noqa: RUF001


def prose(lesson):
    """A lesson's text without its goals and its recap, which both name what is yet to come."""
    cells = json.loads((material.NOTEBOOKS / f"{lesson}.ipynb").read_bytes())["cells"]
    text = "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    return re.sub(r"\*\*You will\*\*.*?\*\*Time:", "", text, flags=re.S).partition("## Recap")[0]


PROSE = {lesson[:2]: prose(lesson) for lesson in catalog.lesson_names()}


def pattern(term):
    return re.escape(term).replace(r"\ ", r"\s+") + "(e?s)?"


def early_uses(term, lesson):
    """Sentences before `lesson` that use the term, and do not point to a lesson for it."""
    word = re.compile(rf"(?<![\w`-]){pattern(term)}(?![\w`-])", 0 if term.isupper() else re.I)
    return [
        f"{number}: {sentence}"
        for number, text in PROSE.items()
        if number < lesson
        for paragraph in re.split(r"\n\n|\n(?=\|)", text)
        if not LOOKS_AHEAD.search(paragraph)
        for sentence in re.split(r"(?<=[.?]) ", " ".join(paragraph.split()))
        if word.search(sentence)
    ]


@pytest.mark.parametrize(("everyday", "term", "lesson"), TERMS)
def test_a_term_is_defined_in_its_lesson_and_not_used_before(everyday, term, lesson):
    assert re.search(rf"\*\*[^*\n]*{pattern(term)}\*\*", PROSE[lesson], re.I), "it is not in bold"
    assert everyday or early_uses(term, lesson) == []


def test_an_early_use_would_be_found():
    assert len(TERMS) == PAGE.count("](../notebooks/") and early_uses("warp", "10")
