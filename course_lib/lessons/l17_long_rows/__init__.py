"""Lesson 17: rows that do not fit one block's registers, and rows too short to need a block."""

from course_lib.lessons.shared.ladder import LIBRARY, climb, race

__all__ = ["LIBRARY", "climb", "race"]
