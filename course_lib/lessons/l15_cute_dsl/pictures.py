"""Pictures for lesson 15: how threads are grouped, and how the lanes of a warp exchange values."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

from matplotlib.patches import Rectangle

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, GREY, INK, PALE, PAPER, Picture, category
from course_lib.teaching.simulator import Run


def thread_groups(blocks: int, threads: int) -> Picture:
    """A launch, one row for each warp. Each cell is a thread, labelled with its number."""
    warps = threads // 32
    cells = [(row, lane) for row in range(blocks * warps) for lane in range(32)]
    return picture_of(
        Grid(
            blocks * warps,
            32,
            {(row, lane): row % warps * 32 + lane for row, lane in cells},
            {(row, lane): category(row // warps) for row, lane in cells},
            title=f"a grid of {blocks} blocks of {threads} threads",
            note="across the top: the lane; in the cells: thread_idx",
            row_names=[
                f"block {row // warps}, warp {row % warps}" for row in range(blocks * warps)
            ],
            column_names=range(32),
            row_rules=[warps],
        )
    )


def vectors_loaded(run: Run, buffer: str, columns: int) -> Picture:
    """The top of a tile that is 16 vectors wide, over a matrix with `columns` floats a row."""
    loads = run.select(buffer, "read").accesses
    threads = {divmod(load.element // 4, columns // 4): load.thread for load in loads}
    outside = {(row, vector): PAPER for row in range(11) for vector in range(16)}
    return picture_of(
        Grid(
            11,
            16,
            dict.fromkeys(outside, "·") | threads,
            outside | {cell: category(thread // 32) for cell, thread in threads.items()},
            title=f"who loads each vector of {buffer}",
            note="a colour is a warp; a dot is in the tile but outside the matrix",
            row_names=[f"row {row}" for row in range(11)],
            column_names=range(0, 64, 4),
            row_rules=[8],
        )
    )


def exchanges(
    values: Sequence[int],
    steps: Mapping[str, Callable[[int], int]],
    combine: Callable[[int, int], int],
) -> Picture:
    """Run the steps, and draw each lane's value after each. A step names the lane to listen to.

    A lane whose source does not exist keeps its value. A cell is coloured once it is final.
    """
    lanes, rows = range(len(values)), [list(values)]
    for source in steps.values():
        old = rows[-1]
        rows.append(
            [combine(old[i], old[source(i)]) if source(i) in lanes else old[i] for i in lanes]
        )

    picture = Picture(0.55 * len(values) + 1.6, 0.72 * len(rows), f"{rows[0]} becomes {rows[-1]}")
    axes = picture.add_axes((0, 0, 1, 1), xlim=(-2.9, len(values)), ylim=(len(rows) - 0.6, -0.7))
    axes.set_axis_off()
    axes.text(-0.6, -0.45, "lane", ha="right", va="center", size=8, color=GREY)
    for i in lanes:
        axes.text(i, -0.45, str(i), ha="center", va="center", size=8, color=GREY)
        for y, row in enumerate(rows):
            fill = category(0) if row[i] == rows[-1][i] else PALE
            axes.add_patch(Rectangle((i - 0.4, y - 0.2), 0.8, 0.4, fc=fill, ec=PAPER, zorder=2))
            axes.text(i, y, str(row[i]), ha="center", va="center_baseline", size=10, color=INK)
    for y, (name, source) in enumerate(steps.items()):
        axes.text(-0.6, y + 0.5, name, ha="right", va="center", size=9, color=BLUE)
        for i in lanes:
            axes.plot([i, i], [y + 0.2, y + 0.8], color=GREY, lw=0.6)
            if source(i) in lanes:
                axes.plot([source(i), i], [y + 0.2, y + 0.8], color=BLUE, lw=1)
    return picture


def packing(scores: Sequence[int], bound: int, each: int) -> Picture:
    """How threads that hold `each` scores find slots for those that reach `bound`."""
    kept = [i for i, score in enumerate(scores) if score >= bound]
    threads = range(len(scores) // each)
    counts = [sum(i // each == thread for i in kept) for thread in threads]
    firsts = [0, *accumulate(counts)]
    return picture_of(
        Grid(
            1,
            len(scores),
            {(0, i): score for i, score in enumerate(scores)},
            {(0, i): category(i // each) for i in kept},
            title=f"scores, {each} a thread; the coloured ones reach {bound}",
            column_names=range(len(scores)),
            column_rules=[each],
        ),
        [
            Grid(
                2,
                len(threads),
                {(y, t): row[t] for y, row in enumerate((counts, firsts)) for t in threads},
                {(y, t): category(t) for y in (0, 1) for t in threads},
                title="each thread",
                row_names=["count", "first slot"],
                column_names=threads,
            ),
            Grid(
                1,
                len(kept),
                {(0, slot): i for slot, i in enumerate(kept)},
                {(0, slot): category(i // each) for slot, i in enumerate(kept)},
                title="the survivors' columns, slot by slot",
                column_names=range(len(kept)),
            ),
        ],
    )
