"""docs/lessons.md, written from the catalog and from what each notebook says about itself."""

from collections import Counter

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring.outline import outline
from course_lib.teaching.checking.exercise import KINDS

PATH = material.ROOT / "docs" / "lessons.md"
INTRODUCTION = """\
# The lessons

<!-- `make generate` writes this page. -->

There are {lessons} lessons and {exercises} exercises: {kinds}.
None needs a GPU. The times are estimates that include the exercises, and add up to about {hours} hours.

Take them in order, or follow the "needs" column back from the lesson that you want. An unsolved exercise
never blocks a later one. The links open read-only copies: to work on the lessons, [set up](setup.md) a workspace.
For shorter routes, see the [syllabi](teaching.md#syllabi).
"""  # noqa: E501


def render() -> str:
    lessons, minutes = catalog.lessons(), 0
    tables: list[str] = []
    for lesson in lessons:
        if lesson.opens or not tables:
            tables += ["", f"## {lesson.opens or 'Start'}", ""]
            tables += [
                "| lesson | you will | needs | minutes | exercises |",
                "|---|---|---|--:|--:|",
            ]
        about = outline(lesson.name)
        minutes += about.minutes
        tables.append(
            f"| [{lesson.number} {lesson.title}](../notebooks/{lesson.name}.ipynb) | {about.goals} "
            f"| {', '.join(about.needs)} | {about.minutes} | {len(lesson.exercises)} |"
        )
    kinds = Counter(exercise.kind for exercise in catalog.exercises())
    return INTRODUCTION.format(
        lessons=len(lessons),
        exercises=kinds.total(),
        kinds=", ".join(f'{kinds[kind]} "{label}"' for kind, label in KINDS.items()),
        hours=round(minutes / 60),
    ) + "".join(f"{line}\n" for line in tables)
