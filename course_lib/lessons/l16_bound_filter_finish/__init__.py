"""Lesson 16: the three steps of the fast top-k, and the way out when too many survive."""

from course_lib.lessons.shared.ladder import LIBRARY, checked, climb, race

__all__ = ["LIBRARY", "checked", "climb", "race"]
