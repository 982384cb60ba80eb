"""Carrying a learner's files to this release.

`table` reads what has moved or gone, `rewriting` applies that to code, and `files` to whole files.
"""

from course_lib.teaching.migration.files import has_old_names, migrated
from course_lib.teaching.migration.table import Changes, changes

__all__ = ["Changes", "changes", "has_old_names", "migrated"]
