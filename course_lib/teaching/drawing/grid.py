"""Tables of coloured, labelled cells: what nearly every picture in the course is made of."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from course_lib.teaching.drawing.style import DPI, GREY, INK, PALE, PAPER, VERMILION, Picture

MOST_ROWS, MOST_COLUMNS = 16, 32
"""Where a grid is cropped."""
WIDEST, PAGE, GAP, LINE, LETTER = 1100, 900, 26, 18, 7.2  # in pixels, like every length here

Cell = tuple[int, int]


@dataclass
class Grid:
    """One table. Cells are (row, column); one with no entry in `fills` is pale.

    `row_rules` and `column_rules` draw a dark line every so many cells. `whole` is the size before
    cropping: if it is larger than the grid, the picture says so.
    """

    rows: int
    columns: int
    labels: Mapping[Cell, object] = field(default_factory=dict)
    fills: Mapping[Cell, str] = field(default_factory=dict)
    title: str = ""
    note: str = ""
    row_names: Sequence[object] = ()
    column_names: Sequence[object] = ()
    row_rules: Sequence[int] = ()
    column_rules: Sequence[int] = ()
    outlined: Collection[Cell] = ()
    whole: Cell | None = None
    cell_height: int = 24

    def __repr__(self) -> str:
        return f"<picture: {self.title or f'a table of {self.rows} x {self.columns} cells'}>"

    @property
    def caption(self) -> str:
        """The note, after a word on cropping if there was any."""
        if self.whole is None or self.whole == (self.rows, self.columns):
            return self.note
        shown = f"{self.rows} x {self.columns} of {self.whole[0]:,} x {self.whole[1]:,}"
        return f"cropped: showing {shown}\n{self.note}".strip()


class _Placed:
    """A grid with its measurements worked out."""

    def __init__(self, grid: Grid) -> None:
        widest = _longest([*grid.labels.values(), *grid.column_names])
        self.cell = max(24 if grid.columns > 16 else 28, round(widest * LETTER) + 8)
        self.grid = grid = _narrowed(grid, max(1, WIDEST // self.cell))
        self.left = round(_longest(grid.row_names) * LETTER) + 6 if grid.row_names else 0
        body = self.left + self.cell * grid.columns
        room = max(44, int(body / LETTER))
        self.title, self.caption = _wrapped(grid.title, room), _wrapped(grid.caption, room)
        self.top = LINE * len(self.title) + (LINE if grid.column_names else 4)
        self.width = max(body, self.left + round(_longest(self.title + self.caption) * LETTER))
        self.height = self.top + grid.cell_height * grid.rows + LINE * len(self.caption) + 4

    def paint(self, axes: Axes, x: int, y: int) -> None:
        grid = self.grid

        def at(row: float, column: float) -> tuple[float, float]:
            return x + self.left + column * self.cell, y + self.top + row * grid.cell_height

        def square(row: int, column: int) -> list[tuple[float, float]]:
            return [at(row + i, column + j) for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))]

        def write(place: tuple[float, float], text: object, **style: Any) -> None:
            style = {"ha": "center", "va": "center_baseline", "size": 9, "color": INK, **style}
            axes.text(*place, str(text), parse_math=False, in_layout=False, **style)

        cells = [(i, j) for i in range(grid.rows) for j in range(grid.columns)]
        crisp: dict[str, Any] = {"antialiaseds": False, "clip_on": False}
        fills = [grid.fills.get(cell, PALE) for cell in cells]
        squares = [square(*cell) for cell in cells]
        axes.add_collection(PolyCollection(squares, fc=fills, ec=PAPER, lw=0.8, **crisp))
        rules = [[at(i, 0), at(i, grid.columns)] for i in _rules(grid.row_rules, grid.rows)]
        rules += [[at(0, j), at(grid.rows, j)] for j in _rules(grid.column_rules, grid.columns)]
        axes.add_collection(LineCollection(rules, colors=INK, lw=1.2, **crisp))
        marked = [square(*cell) for cell in cells if cell in grid.outlined]
        axes.add_collection(
            PolyCollection(marked, fc="none", ec=VERMILION, lw=2, zorder=3, **crisp)
        )

        for (i, j), label in grid.labels.items():
            write(at(i + 0.5, j + 0.5), label, size=9 if grid.cell_height > 16 else 7)
        for i, name in enumerate(grid.row_names):
            write((x + self.left - 5, at(i + 0.5, 0)[1]), name, ha="right", size=8, color=GREY)
        for j, name in enumerate(grid.column_names):
            write((at(0, j + 0.5)[0], y + self.top - LINE / 2), name, size=8, color=GREY)
        for line, text in enumerate(self.title):
            write((x + self.left, y + LINE * (line + 0.5)), text, ha="left", size=10)
        for line, text in enumerate(self.caption):
            below = at(grid.rows, 0)[1] + 4 + LINE * (line + 0.5)
            write((x + self.left, below), text, ha="left", color=GREY)


def _narrowed(grid: Grid, columns: int) -> Grid:
    """Long labels make wide cells, and then fewer columns fit."""
    if columns >= grid.columns:
        return grid
    return replace(
        grid,
        columns=columns,
        labels={cell: label for cell, label in grid.labels.items() if cell[1] < columns},
        column_names=grid.column_names[:columns],
        whole=grid.whole or (grid.rows, grid.columns),
    )


def _longest(texts: Sequence[object]) -> int:
    return max((len(line) for text in texts for line in str(text).split("\n")), default=0)


def _wrapped(text: str, room: int) -> list[str]:
    return [line for part in text.splitlines() for line in textwrap.wrap(part, room, max_lines=4)]


def _rules(periods: Sequence[int], count: int) -> set[int]:
    return {line for period in periods for line in range(0, count + 1, period)}


def picture_of(*rows: Grid | Sequence[Grid]) -> Picture:
    """One picture of several grids. Each argument is a row, which wraps if it grows too wide."""
    placed, y, width = [], 2, 1
    for row in rows:
        x = tallest = 0
        for part in map(_Placed, [row] if isinstance(row, Grid) else row):
            if x and x + part.width > PAGE:
                x, y, tallest = 0, y + tallest + GAP // 2, 0
            placed.append((part, x + 2, y))
            width, tallest = max(width, x + part.width + 4), max(tallest, part.height)
            x += part.width + GAP
        y += tallest + GAP // 2
    height = max(y - GAP // 2, 1)

    words = (
        f"{part.grid.title} ({part.grid.caption})".removesuffix(" ()") for part, _, _ in placed
    )
    picture = Picture(width / DPI, height / DPI, "; ".join(words).replace("\n", " "))
    axes = picture.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for part, x, y in placed:
        part.paint(axes, x, y)
    return picture
