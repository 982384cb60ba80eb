"""The exercises of lesson 15, a file for each topic."""

from course_lib.lessons.l15_cute_dsl import (
    argmax_exercise,
    copy_exercises,
    launch_exercises,
    reduction_exercises,
    scan_exercises,
)
from course_lib.teaching.catalog import Lesson

LESSON = Lesson(
    "15_cute_dsl",
    "CuTe DSL",
    [
        *launch_exercises.EXERCISES,
        *copy_exercises.EXERCISES,
        *reduction_exercises.EXERCISES,
        *scan_exercises.EXERCISES,
        *argmax_exercise.EXERCISES,
    ],
)
