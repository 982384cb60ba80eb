"""The exercises: those of each folder in `course_lib/lessons`, which are found by name."""

import difflib
from collections.abc import Iterable

from course_lib.teaching import material
from course_lib.teaching.checking.exercise import Budget, Exercise, Lesson, Mistake
from course_lib.teaching.errors import CourseError
from course_lib.teaching.migration import changes

__all__ = ["Budget", "Exercise", "Lesson", "Mistake", "exercises", "find", "lessons", "select"]


def lesson_names() -> list[str]:
    """Every lesson's name, in order, without loading any."""
    return sorted(path.parent.name[1:] for path in material.LESSONS.glob("l[0-9]*/exercises.py"))


def lessons(numbers: Iterable[str] = ()) -> list[Lesson]:
    """The lessons with these numbers or names; all of them by default."""
    known = lesson_names()
    chosen = [_lesson_name(number, known) for number in numbers] or known
    return [Lesson.named(name) for name in chosen]


def _lesson_name(number: str, known: list[str]) -> str:
    for name in known:
        if number.zfill(2) in (name, name[:2]):
            return name
    raise CourseError(f"There is no lesson {number!r}. They run from {known[0]} to {known[-1]}.")


def exercises(numbers: Iterable[str] = ()) -> list[Exercise]:
    """The exercises of these lessons, in the order of the course."""
    return [exercise for lesson in lessons(numbers) for exercise in lesson.exercises]


def find(name: str) -> Exercise:
    """The exercise called `name`. Only its own lesson is loaded."""
    homes = {stub.stem: stub.parent.name for stub in material.EXERCISES.glob("*/*.py")}
    for exercise in exercises([homes[name]]) if name in homes else ():
        if exercise.name == name:
            return exercise
    if successor := changes().retired.get(name):
        raise CourseError(f"The exercise {name!r} is retired: {successor!r} replaces it.")
    nearest = difflib.get_close_matches(str(name).lower(), homes, n=1, cutoff=0.4)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else "`course check` lists them all."
    raise CourseError(f"There is no exercise {name!r}. {advice}")


def select(words: Iterable[str]) -> list[Exercise]:
    """Exercises by name, by file or by lesson; all of them if there are no words."""
    chosen: list[Exercise] = []
    for word in words:
        stem = word.replace("\\", "/").rstrip("/").rpartition("/")[2].removesuffix(".py")
        chosen += exercises([stem]) if stem[:1].isdigit() else [find(stem)]
    return list(dict.fromkeys(chosen)) or exercises()
