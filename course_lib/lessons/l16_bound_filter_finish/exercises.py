"""The exercises of lesson 16, a file for each topic."""

from course_lib.lessons.l16_bound_filter_finish import (
    bound_exercises,
    filter_exercises,
    rung_exercise,
)
from course_lib.teaching.catalog import Lesson

LESSON = Lesson(
    "16_bound_filter_finish",
    "Bound, filter, finish",
    [*bound_exercises.EXERCISES, *filter_exercises.EXERCISES, *rung_exercise.EXERCISES],
)
