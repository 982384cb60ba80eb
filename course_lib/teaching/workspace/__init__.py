"""A learner's copy of the course, and the results that are remembered in it."""

from course_lib.teaching.workspace.folder import Workspace

__all__ = ["Workspace"]
