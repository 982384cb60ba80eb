"""Pictures for lesson 23: tiles, who holds them, where they lie, and when they arrive."""

from collections.abc import Mapping

from course_lib.layout import Layout
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import PAPER, Picture, category
from course_lib.teaching.simulator import Run

LOADING, MULTIPLYING = category(0), category(1)


def strips(m: int, n: int, step: int) -> Picture:
    """The tiles that CTA (m, n) uses, in a product of 4 x 4 tiles with 6 steps."""

    def operand(name: str, row: int) -> Grid:
        cells = {(row, k): k for k in range(6)}
        fills = dict.fromkeys(cells, LOADING)
        return Grid(4, 6, cells, fills, title=name, row_names=range(4), outlined=[(row, step)])

    result = Grid(4, 4, {(m, n): "+="}, {(m, n): MULTIPLYING}, "C (M, N)", row_names=range(4))
    return picture_of([operand("A (M, K), by steps", m), operand("B (N, K), by steps", n), result])


def warps_of_a_tile(owners: list[list[int]]) -> Picture:
    """Which warp has each 16 x 8 atom of a tile, given the thread that holds each element."""
    warps = {
        (i, j): thread // 32
        for i, row in enumerate(owners[::16])
        for j, thread in enumerate(row[::8])
    }
    rows, columns = len(owners), len(owners[0])
    return picture_of(
        Grid(
            rows // 16,
            columns // 8,
            warps,
            {cell: category(warp) for cell, warp in warps.items()},
            title=f"the warp of each atom in {rows} x {columns} of C",
            note="a dark line encloses one tiled MMA",
            row_names=[f"row {row}" for row in range(0, rows, 16)],
            column_names=range(0, columns, 8),
            row_rules=[2],
            column_rules=[2],
            cell_height=44,
        )
    )


def ldmatrix(names: Layout, gets: Layout, lane: int) -> Picture:
    """16 x 16 of A, by the lane that names each vector and by the lane that gets each pair."""
    grids: list[Grid] = []
    for title, layout, width in [("who names it", names, 8), ("who gets it", gets, 2)]:
        places = {divmod(layout(t, v), 16): t for t in range(32) for v in range(8)}
        lanes = {(row, column // width): t for (column, row), t in places.items()}
        grids.append(
            Grid(
                16,
                16 // width,
                lanes,
                {(i, j): category(i // 8 + 2 * (j * width // 8)) for i, j in lanes},
                title,
                row_names=[f"row {row}" for row in range(16) if not grids],
                column_names=[f"{first}-{first + width - 1}" for first in range(0, 16, width)],
                outlined=[cell for cell, holder in lanes.items() if holder == lane],
                cell_height=20,
            )
        )
    grids[-1].note = f"a colour for each 8 x 8 matrix; lane {lane} is outlined"
    return picture_of(grids)


def first_matrix(runs: Mapping[str, Run]) -> Picture:
    """The banks of the eight rows that lanes 0 to 7 name in each run's first `ldmatrix` of sA."""
    grids = []
    for title, run in runs.items():
        reads = run.select("sA", "read").accesses
        first = {lane: next(r for r in reads if r.thread == lane) for lane in range(8)}
        lanes = {(lane, read.address // 16 % 8): lane for lane, read in first.items()}
        turns = max(sum(place == column for _, place in lanes) for column in range(8))
        grids.append(
            Grid(
                8,
                8,
                lanes,
                dict.fromkeys(lanes, LOADING),
                title=f"{title}: {turns} turn{'s' * (turns > 1)}",
                note="the lane that names each vector, under its banks",
                row_names=[f"row {row}" for row in range(8)],
                column_names=[f"{bank}-{bank + 3}" for bank in range(0, 32, 4)],
            )
        )
    return picture_of(grids)


def timeline(*depths: int, latency: int, steps: int = 6) -> Picture:
    """A model of the mainloop for each number of stages. Multiplying a step takes one tick."""
    grids = []
    for stages in depths:
        labels, fills, starts, done = {}, {}, [0] * (stages - 1), 0
        for step in range(steps):
            asked = starts[step] if stages > 1 else done  # as step - (stages - 1) begins
            start = max(asked + latency, done)
            starts, done = [*starts, start], start + 1
            for tick in range(asked, start + 1):
                cell = step % stages, tick
                labels[cell], fills[cell] = step, LOADING if tick < asked + latency else PAPER
            fills[step % stages, start] = MULTIPLYING
        title = f"{stages} stage{'s' * (stages > 1)}: {done} ticks"
        names = [f"stage {stage}" for stage in range(stages)]
        grids.append(Grid(stages, done, labels, fills, title, row_names=names))
    grids[-1].note = "time runs to the right; blue: on its way; white: ready; orange: multiplied"
    return picture_of(*grids)
