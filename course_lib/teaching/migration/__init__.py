"""Carrying a learner's files to this release.

`changes` reads the table of what has moved or gone, and `rewriting` applies it to source code.
"""

from course_lib.teaching.migration.changes import Changes, changes
from course_lib.teaching.migration.files import has_old_names, migrated

__all__ = ["Changes", "changes", "has_old_names", "migrated"]
