"""What a lesson's notebook says about itself: its goals, prerequisites, length and sections."""

import json
import re
from dataclasses import dataclass

from course_lib.teaching import material

CHECK = re.compile(r'^check\("(\w+)"\)', re.MULTILINE)
SECTION = re.compile(r"^## (.+)", re.MULTILINE)
_HEADER = re.compile(
    r"\*\*You will\*\* (.+?) \*\*You need\*\* (.+?) \*\*Time:\*\* about (\d+(?= minutes)|two hours)"
)
_LESSON_NUMBER = re.compile(r"\b(\d\d)\b(?: to (\d\d)\b)?( \([^)]*for the last part\))?")


@dataclass(frozen=True)
class Outline:
    goals: str
    minutes: int
    needs: list[str]
    """The numbers of the lessons that it builds on."""
    last_part_needs: list[str]
    """Those of them that only the last section before the recap uses."""
    sections: dict[str, list[str]]
    """Each heading, with the exercises under it."""


def outline(lesson: str) -> Outline:
    """Read the notebook of the lesson with this name.

    >>> first = outline("01_shapes_and_strides")
    >>> first.needs, first.sections["From a coordinate to an offset"]
    (['00'], ['offset_of'])
    """
    cells = json.loads((material.NOTEBOOKS / f"{lesson}.ipynb").read_bytes())["cells"]
    header = _HEADER.search(" ".join("".join(cells[0]["source"]).split()))
    if not header:
        raise ValueError(f"{lesson} must open with **You will**, **You need** and **Time:** about")
    goals, prerequisites, time = header.groups()
    minutes = 120 if time == "two hours" else int(time)

    needs, last_part_needs = set(), []
    for first, last, only_at_the_end in _LESSON_NUMBER.findall(prerequisites):
        needs |= {f"{number:02}" for number in range(int(first), int(last or first) + 1)}
        last_part_needs += [first] if only_at_the_end else []

    sections: dict[str, list[str]] = {}
    exercises: list[str] = []
    for cell in cells:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            exercises += CHECK.findall(source)
        else:
            for heading in SECTION.findall(source):
                exercises = sections[heading] = []
    return Outline(goals, minutes, sorted(needs), last_part_needs, sections)
