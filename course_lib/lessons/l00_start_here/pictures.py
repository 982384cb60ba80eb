"""Lesson 00's pictures: a row of logits, the winners in a list, and groups with their maxima."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from course_lib.examples.first_steps import top_k
from course_lib.teaching.drawing.style import (
    BLUE,
    GREY,
    INK,
    PALE,
    PAPER,
    SKY,
    VERMILION,
    Picture,
    tint,
)
from course_lib.teaching.figures import side_by_side

MOST_CELLS = 32


def _canvas(cells: int, rows: float, words: str) -> tuple[Figure, Axes]:
    """Axes in which a cell is one unit square, with room for labels on the left."""
    figure = Picture(0.42 * (cells + 3), 0.42 * rows, words)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-2.9, cells + 0.1), ylim=(rows, 0))
    axes.set_axis_off()
    return figure, axes


def _label(axes: Axes, y: float, text: str, colour: str = INK) -> None:
    axes.text(-0.3, y, text, ha="right", va="center", size=9, color=colour)


def _cell(axes: Axes, x: float, y: float, value: float, fill: str, width: float = 1) -> None:
    axes.add_patch(Rectangle((x, y), width, 1, facecolor=fill, edgecolor="white", linewidth=1.5))
    ink = PAPER if fill in (BLUE, VERMILION) else INK
    axes.text(x + width / 2, y + 0.5, f"{value:.3g}", ha="center", va="center", size=9, color=ink)


def _strip(
    axes: Axes,
    y: float,
    scores: Sequence[float],
    picks: Sequence[int],
    read: Collection[int] = (),
    wrong: Collection[int] = (),
) -> None:
    """The scores in a row at `y`, and under each pick its place. Those `read` are tinted."""
    for i, score in enumerate(scores):
        fill = tint(SKY) if i in read else PALE
        _cell(axes, i, y, score, VERMILION if i in wrong else BLUE if i in picks else fill)
        places = ",".join(f"#{place + 1}" for place, pick in enumerate(picks) if pick == i)
        axes.text(i + 0.5, y + 1.35, places, ha="center", va="center", size=8)


def _indices(axes: Axes, y: float, count: int) -> None:
    _label(axes, y, "index", GREY)
    for i in range(count):
        axes.text(i + 0.5, y, str(i), ha="center", va="center", size=8, color=GREY)


def winners(scores: Sequence[float], picks: Sequence[int]) -> Figure:
    """A list of scores with the picked ones ranked."""
    figure, axes = _canvas(len(scores), 2.5, f"the winners {list(picks)} among {list(scores)}")
    _indices(axes, 0.35, len(scores))
    _label(axes, 1.2, "score")
    _label(axes, 2.05, "place")
    _strip(axes, 0.7, scores, picks)
    return figure


def picks_compared(expected: Any, actual: Any, scores: Sequence[float], *_: Any) -> Figure:
    """The right picks above the learner's. Either may be one index or a list of them."""
    right, theirs = (picks if isinstance(picks, list) else [picks] for picks in (expected, actual))
    if len(scores) > MOST_CELLS or not set(theirs) <= set(range(len(scores))):
        return side_by_side(right, theirs)
    figure, axes = _canvas(len(scores), 4.4, "the right picks above yours")
    _indices(axes, 0.35, len(scores))
    _label(axes, 1.2, "expected")
    _strip(axes, 0.7, scores, right)
    _label(axes, 3.1, "yours")
    wrong = [pick for place, pick in enumerate(theirs) if right[place : place + 1] != [pick]]
    _strip(axes, 2.6, scores, theirs, wrong=wrong)
    return figure


def groups(scores: Sequence[float], width: int, k: int) -> Figure:
    """Each group's maximum above its scores. Only the k best groups are read again."""
    starts = range(0, len(scores), width)
    maxima = [max(scores[start : start + width]) for start in starts]
    chosen = top_k(maxima, k)
    figure, axes = _canvas(len(scores), 3.8, f"only the groups {sorted(chosen)} are read")
    _label(axes, 0.6, "maxima")
    _label(axes, 1.8, "scores")
    for group, start in enumerate(starts):
        fill = tint(SKY) if group in chosen else PALE
        _cell(axes, start, 0.1, maxima[group], fill, min(width, len(scores) - start))
        if start:
            axes.plot([start, start], [0.1, 2.3], color=INK, linewidth=1)
    read = [i for i in range(len(scores)) if i // width in chosen]
    _strip(axes, 1.3, scores, top_k(scores, k), read)
    _label(axes, 2.65, "place")
    _indices(axes, 3.3, len(scores))
    return figure


def groups_compared(expected: Any, actual: Any, scores: list[float], width: int, k: int) -> Figure:
    """Wrong winners beside the right ones; or, if only the budget is missed, what to read."""
    if expected["winners"] != actual["winners"]:
        return picks_compared(expected["winners"], actual["winners"], scores)
    return groups(scores, width, k)


def logits_row(row: Any, picks: Sequence[int], words: Sequence[str], title: str) -> Figure:
    """Every score of a row against its index, with the picks marked and the first ones named."""
    scores, indices = np.asarray(row), np.asarray(picks)
    figure = Picture(8, 3.4, f"{len(scores):,} scores, with the top {len(picks)} marked")
    axes = figure.subplots()
    axes.plot(scores, ",", color=GREY)
    axes.plot(indices, scores[indices], "o", color=BLUE, markersize=3.5)
    axes.axhline(scores[indices[-1]], color=BLUE, linewidth=0.8, linestyle="--")
    axes.text(len(scores) * 1.015, scores[indices[-1]], f"top {len(picks)}", color=BLUE)
    for place, (index, word) in enumerate(zip(picks, words, strict=False)):
        aside: Any = {"xytext": (30 - 45 * (place % 2), 14), "textcoords": "offset points"}
        line = {"arrowstyle": "-", "color": GREY}
        axes.annotate(word, (index, scores[index]), ha="center", size=9, arrowprops=line, **aside)
    axes.margins(y=0.18)
    axes.set(xlabel="index of the token", ylabel="score", xlim=(-400, len(scores) + 400))
    axes.set_title(title, loc="left", size=10)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
