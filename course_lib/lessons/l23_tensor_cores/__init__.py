"""Lesson 23: a matrix product on the tensor cores, from one instruction to a pipeline."""

from course_lib.lessons.shared.products import SIZE, matrices, rested_us

__all__ = ["SIZE", "matrices", "rested_us"]
