"""Pictures for lesson 21."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch

from course_lib.examples.softmax.summaries import Summary
from course_lib.layout import Layout
from course_lib.lessons.shared.ladder_pictures import plot, strip
from course_lib.teaching.drawing import Grid, picture_of
from course_lib.teaching.drawing.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PAPER,
    VERMILION,
    Picture,
    category,
    shade,
)


def _table(rows: Mapping[str, Sequence[object]], fills: dict, title: str, **more: Any) -> Grid:
    labels = {(i, j): cell for i, row in enumerate(rows.values()) for j, cell in enumerate(row)}
    width = max(map(len, rows.values()))
    return Grid(len(rows), width, labels, fills, title, row_names=list(rows), **more)


def steps(logits: torch.Tensor) -> Picture:
    """One row on its way through a softmax."""
    shifted = logits - logits.max()
    weights = shifted.exp()
    rows = {
        "logit": logits,
        f"minus the maximum, {logits.max():g}": shifted,
        "exp of that: the weight": weights,
        f"over the total, {weights.sum():.3f}": weights / weights.sum(),
    }
    fills = {(i, j): shade(float(w)) for i in (2, 3) for j, w in enumerate(weights)}
    written = {name: [f"{round(x, 3):g}" for x in row.tolist()] for name, row in rows.items()}
    return picture_of(_table(written, fills, "a softmax, step by step"))


def walk(tiles: Sequence[Sequence[float]], merge: Callable[[Summary, Summary], Summary]) -> Picture:
    """A running summary takes in one tile after another."""
    own = [(max(tile), sum(math.exp(x - max(tile)) for x in tile)) for tile in tiles]
    running = list(accumulate(own, merge, initial=(-math.inf, 0.0)))
    factors = [math.exp(old[0] - new[0]) for old, new in pairwise(running)]
    rows = {
        "the tile": [" ".join(f"{x:g}" for x in tile) for tile in tiles],
        "maximum so far": [f"{maximum:g}" for maximum, _ in running[1:]],
        "the old total is scaled by": [f"{factor:.3f}" for factor in factors],
        "total so far": [f"{total:.3f}" for _, total in running[1:]],
    }
    rose = {(i, j): category(1) for i in (1, 2) for j, f in enumerate(factors) if 0 < f < 1}
    return picture_of(_table(rows, rose, "one pass, left to right", note="orange: a new maximum"))


def dealt_out(tv: Layout, length: int, thread: int) -> Picture:
    """Who holds each column of a row, by a flat thread-value layout, and one thread's part."""
    threads, values = tv.shape
    owners = {tv(t, v): t for t in range(threads) for v in range(values)}
    columns, mine = range(len(owners)), [tv(thread, v) for v in range(values)]

    def fill(column: int) -> str:
        return category(owners[column]) if column < length else PAPER

    whole = strip(
        f"the thread that holds each column of a row of {length}",
        [owners[column] for column in columns],
        {column: fill(column) for column in columns},
        column_names=columns,
        outlined=[(0, column) for column in mine],
    )
    part = {"tXcX": mine, "tXrX": [f"x[{c}]" if c < length else "other" for c in mine]}
    fills = {(i, v): fill(column) for i in (0, 1) for v, column in enumerate(mine)}
    return picture_of(whole, _table(part, fills, f"thread {thread}'s columns, and its fragment"))


def by_length(times: Mapping[str, float]) -> Picture:
    """Time against the rows' length, from times labelled "METHOD, LENGTH"."""
    picture, axes = plot(6.4, 2.9, "the time of each method as the rows grow longer")
    curves: dict[str, dict[int, float]] = {}
    for label, us in times.items():
        method, length = label.split(", ")
        curves.setdefault(method, {})[int(length)] = us
    colours = (VERMILION, BLUE, GREEN, ORANGE, GREY)
    for (method, curve), colour, mark in zip(curves.items(), colours, "os^d.", strict=False):
        axes.semilogx(list(curve), list(curve.values()), marker=mark, color=colour, label=method)
        axes.set_xticks(list(curve), [f"{length:,}" for length in curve])
    axes.minorticks_off()
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set(xlabel="logits in a row", ylabel="µs", ylim=(0, None))
    return picture


def jacobian(logits: torch.Tensor) -> Picture:
    """How far each probability moves when each logit is nudged."""
    slopes = torch.func.jacrev(lambda x: x.softmax(0))(logits).T.tolist()
    rows = {f"raise x[{i}]": [f"{slope:+.2f}" for slope in row] for i, row in enumerate(slopes)}
    fills = {(i, j): category(int(i != j)) for i in range(len(rows)) for j in range(len(rows))}
    names = [f"y[{j}]={p:.1f}" for j, p in enumerate(logits.softmax(0))]
    title = "the slope of each probability"
    return picture_of(
        _table(rows, fills, title, column_names=names, note="blue rises, orange falls")
    )
