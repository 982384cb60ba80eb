"""The engine's own pictures: expected beside actual, and bars of measured times."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from course_lib.teaching.drawing import Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, SKY

MOST_ROWS, MOST_COLUMNS = 12, 16


def _cells(values: Any) -> dict[tuple[int, int], str]:
    rows = values.tolist() if hasattr(values, "tolist") else list(values)
    if not all(isinstance(row, list) for row in rows):
        rows = [rows]
    return {
        (i, j): f"{value:.4g}" if isinstance(value, float) else str(value)
        for i, row in enumerate(rows)
        for j, value in enumerate(row)
    }


def side_by_side(expected: Any, actual: Any, *_case: Any) -> Figure:
    """Two lists, lists of lists or arrays as grids, with the cells that differ outlined."""
    tables = {"expected": _cells(expected), "yours": _cells(actual)}
    places = sorted(tables["expected"] | tables["yours"]) or [(0, 0)]
    differing = [p for p in places if tables["expected"].get(p) != tables["yours"].get(p)]
    height, width = (max(axis) + 1 for axis in zip(*places, strict=True))
    # Of a large table, show the part that holds the first difference.
    i, j = (differing or places)[0]
    rows = range(height)[i - i % MOST_ROWS :][:MOST_ROWS]
    columns = range(width)[j - j % MOST_COLUMNS :][:MOST_COLUMNS]
    shown = {(i, j): (i - rows[0], j - columns[0]) for i in rows for j in columns}
    grids = [
        Grid(
            len(rows),
            len(columns),
            labels={cell: table[place] for place, cell in shown.items() if place in table},
            outlined={shown[place] for place in differing if place in shown},
            title=title,
            row_names=rows if height > 1 else (),
            column_names=columns,
            whole=(height, width),
        )
        for title, table in tables.items()
    ]
    return picture_of(grids)


def bars(values: Mapping[str, float], unit: str) -> Figure:
    """One labelled bar for each measurement; the smallest stands out."""
    figure = Figure(figsize=(5.5, 0.32 * len(values) + 0.3))
    axes = figure.subplots()
    colours = [BLUE if value == min(values.values()) else SKY for value in values.values()]
    drawn = axes.barh(list(values), list(values.values()), color=colours)
    axes.bar_label(drawn, [f"{value:,.1f} {unit}" for value in values.values()], padding=4)
    axes.invert_yaxis()
    axes.set_xticks([])
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure
