"""Lesson 17: rows that do not fit one block's registers, and too few rows to fill the card."""

from course_lib.lessons.shared.ladder import LIBRARY, climb, race

__all__ = ["LIBRARY", "climb", "race"]
