"""What lesson 25's notebook draws."""

from collections.abc import Mapping
from typing import Any

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, GREY, VERMILION, Picture, category, shade


def three_steps(scores: Any, spacing: int, k: int) -> Any:
    """A few queries' scores: the sample and its bound, the survivors, and the winners."""
    (q, n), numbers = scores.shape, scores.int().tolist()
    cells = [(i, j) for i in range(q) for j in range(n)]
    bounds = scores[:, ::spacing].topk(k).values[:, -1].int().tolist()
    winners = scores.argsort(descending=True, stable=True)[:, :k].tolist()
    steps = {
        f"bound: score one row in {spacing}, and take place {k} among those": [
            (i, j) for i, j in cells if j % spacing == 0
        ],
        "filter: score every row, and keep what reaches the bound": [
            (i, j) for i, j in cells if numbers[i][j] >= bounds[i]
        ],
        f"finish: the best {k} of those": [(i, j) for i, j in cells if j in winners[i]],
    }
    grids = [
        Grid(
            q,
            n,
            {(i, j): numbers[i][j] for i, j in kept},
            dict.fromkeys(kept, category(step)),
            title=title,
            row_names=[f"query {i}" for i in range(q)],
            outlined=[(i, j) for i, j in kept if step == 0 and numbers[i][j] == bounds[i]],
        )
        for step, (title, kept) in enumerate(steps.items())
    ]
    return picture_of(*grids)


def owners(coordinates: Any) -> Any:
    """Which lane holds each score. `coordinates[thread, i, j]` is a (query, row)."""
    lanes = {
        (query, row): lane
        for lane, held in enumerate(coordinates[:32].flatten(1, 2).tolist())
        for query, row in held
        if row < 32
    }
    fills = {cell: category(lane % 4) for cell, lane in lanes.items()}
    grid = Grid(
        16,
        32,
        lanes,
        fills,
        title="which lane of warp 0 holds each score: queries down, corpus rows across",
        note="The pattern goes on to row 127. Lane 5 is outlined, and colours show lane % 4.",
        row_names=range(16),
        column_names=range(32),
        outlined=[cell for cell, lane in lanes.items() if lane == 5],
        cell_height=20,
    )
    return picture_of(grid)


def groups_of_a_topic(samples: Mapping[str, Any], topic: range) -> Any:
    """How many of a topic's rows fall into each group. A sample is (tile, place) -> row."""
    grids = []
    for title, rows in samples.items():
        inside = (rows >= topic.start) & (rows < topic.stop)
        counts = inside.view(-1, 16, 4, 2).sum((1, 3)).T.tolist()
        held = {(g, t): c for g, row in enumerate(counts) for t, c in enumerate(row) if c}
        grids.append(
            Grid(
                4,
                len(rows),
                held,
                {cell: shade(0.4 + count / 12) for cell, count in held.items()},
                title=f"{title}: {sum(held.values())} of its rows, in {len(held)} groups",
                row_names=[f"lane % 4 = {group}" for group in range(4)],
                column_names=range(len(rows)),
                note="A column is a tile of the sample, and a cell is a group.",
            )
        )
    return picture_of(*grids)


def survivor_counts(counts: Mapping[str, Any], capacity: int) -> Picture:
    """For each way to sample, every query's survivors, from the fewest to the most."""
    over = {name: int((each > capacity).sum()) for name, each in counts.items()}
    words = "; ".join(
        f"{name}: {n} of {len(counts[name])} lists overflow" for name, n in over.items()
    )
    picture = Picture(7, 2.8, words, layout="constrained")
    axes = picture.subplots()
    for (name, each), colour in zip(counts.items(), (VERMILION, BLUE), strict=True):
        axes.plot(each.sort().values, color=colour, label=f"{name}: {over[name]} overflow")
    axes.axhline(capacity, color=GREY, linestyle="--", label="room in a list")
    axes.set(xlabel="queries, from the luckiest", ylabel="survivors", ylim=(0, None))
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes.spines[["top", "right"]].set_visible(False)
    return picture
