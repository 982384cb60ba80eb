"""Lesson 24: TMA, mbarriers and `wgmma`, and a matrix product made of them."""

from course_lib.lessons.shared.products import SIZE, matrices, rested_us

__all__ = ["SIZE", "matrices", "rested_us"]
