"""Rows of values, drawn one above another."""

from collections.abc import Sequence
from typing import Any

from course_lib.teaching.drawing.grid import Grid
from course_lib.teaching.drawing.style import (
    PAPER,
)


def named_rows(
    rows: Sequence[tuple[str, Sequence[Any]]], fills: dict[tuple[int, int], str], **details: Any
) -> Grid:
    """Named rows of values. A short row ends in blank paper."""
    width = max(len(values) for _, values in rows)
    labels = {(i, j): value for i, (_, values) in enumerate(rows) for j, value in enumerate(values)}
    blank = {(i, j): PAPER for i, (_, row) in enumerate(rows) for j in range(len(row), width)}
    names = [name for name, _ in rows]
    return Grid(len(rows), width, labels, fills | blank, row_names=names, **details)
