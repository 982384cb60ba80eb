"""docs/teaching.md and docs/lessons.md must agree with the lessons."""

import itertools
import re

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring import lesson_list
from course_lib.teaching.authoring.outline import outline

PAGE = (material.ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
OUTLINES = {name[:2]: outline(name) for name in catalog.lesson_names()}


def table(heading):
    """The rows of the first table under a heading."""
    lines = PAGE[PAGE.index(f"# {heading}") :].splitlines()
    lines = itertools.dropwhile(lambda line: not line.startswith("|"), lines)
    rows = list(itertools.takewhile(lambda line: line.startswith("|"), lines))[2:]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def holes(rows):
    """Each (lesson, prerequisite) where the prerequisite has not been taught or briefed before."""
    known, found = set(), []
    for _, _, lesson, through, _ in rows:
        if about := OUTLINES.get(lesson):
            stops_early = through not in list(about.sections)[-2:]
            needs = set(about.needs) - set(about.last_part_needs if stops_early else ())
            found += [(lesson, number) for number in sorted(needs - known)]
        known.add(lesson.removeprefix("briefing "))
    return found


HOURS = {"2 hours": 2, "4 hours": 4, "8 hours": 8, "A day on part 5": 8}


@pytest.fixture(params=HOURS)
def syllabus(request):
    return request.param


def test_the_times_add_up(syllabus):
    clock = 0
    for start, minutes, *_ in table(syllabus):
        assert start == f"{clock // 60}:{clock % 60:02}"
        clock += int(minutes)
    assert clock == 60 * HOURS[syllabus]


def test_each_exercise_lies_in_the_part_that_is_taught(syllabus):
    briefings = [f"briefing {number}" for number, *_ in table("Briefings")]
    for _, _, lesson, through, exercises in table(syllabus):
        if lesson in ("break", "close", *briefings):
            continue
        sections = OUTLINES[lesson].sections
        taught = list(sections.values())[: list(sections).index(through) + 1]
        chosen = re.findall(r"`(\w+)`", exercises)
        assert chosen and chosen == [name for part in taught for name in part if name in chosen]


def test_a_syllabus_leaves_no_holes(syllabus):
    before = table("8 hours") if "part 5" in syllabus else []
    assert holes(before + table(syllabus)) == []


def test_the_kernels_first_route_has_every_lesson_and_no_holes():
    steps = [step for taken, _ in table("Kernels first") for step in taken.split(", ")]
    assert sorted(step for step in steps if step.isdigit()) == sorted(OUTLINES)
    assert holes([["", "", step, "Recap", ""] for step in steps]) == []
    briefings = {f"briefing {number}" for number, *_ in table("Briefings")}
    assert {step for step in steps if not step.isdigit()} <= briefings


def test_a_hole_would_be_found():
    assert holes([row for row in table("4 hours") if row[2] != "briefing 11"]) == [("12", "11")]
    longer = [[*row[:3], "Recap", ""] for row in table("2 hours")]
    assert holes(longer) == [("10", "09")]


def test_briefings_and_sticking_points_name_what_exists():
    for number, section, _ in table("Briefings"):
        assert section in OUTLINES[number].sections
    for name, *_ in table("Likely sticking points"):
        assert name in PAGE[: PAGE.index("## Briefings")], "it is in no syllabus"
        catalog.find(name.strip("`"))


def test_a_lesson_builds_only_on_earlier_ones():
    for number, about in OUTLINES.items():
        assert number == "00" or (about.needs and max(about.needs) < number)


def test_the_lesson_list_is_up_to_date():
    assert lesson_list.PATH.read_text(encoding="utf-8") == lesson_list.render(), "run make generate"
