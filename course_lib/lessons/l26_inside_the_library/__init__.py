"""Lesson 26: what lessons 16 and 17 left out of the library's kernels."""

from course_lib.lessons.shared.ladder import LIBRARY, climb, race

__all__ = ["LIBRARY", "climb", "race"]
