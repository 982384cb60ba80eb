"""Where the lessons, stubs, solutions and stored measurements are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = _PACKAGE / "_material"

ROOT = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent
"""The checkout, or the copy of these folders that a wheel carries."""

NOTEBOOKS = ROOT / "notebooks"
EXERCISES = ROOT / "exercises"
SOLUTIONS = ROOT / "solutions"
MANUAL = ROOT / "docs"
RESULTS = ROOT / "benchmarks" / "results"

LESSONS = _PACKAGE / "lessons"
"""A folder for each lesson: `l03_the_algebra` serves `03_the_algebra.ipynb`."""
CHANGES = LESSONS / "changes.toml"
FIRST_LESSON = "notebooks/00_start_here.ipynb"
"""Where JupyterLab opens, in a workspace."""
