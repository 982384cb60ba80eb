"""Pictures for lesson 24: a box, an mbarrier's life, the ring, and what CTAs share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import PALE, PAPER, Picture, category

LOADING, MULTIPLYING, BEYOND = category(0), category(1), category(3)


def box_and_matrix(
    matrix: list[list[int]], corner: tuple[int, int], box: list[list[int]]
) -> Picture:
    """A matrix with a box laid over it, beside what arrived."""

    def cells(table: list[list[int]]) -> dict[tuple[int, int], int]:
        return {(i, j): value for i, row in enumerate(table) for j, value in enumerate(row)}

    whole, landed = cells(matrix), cells(box)
    places = {(i, j): (corner[0] + i, corner[1] + j) for i, j in landed}
    colours = {cell: LOADING if place in whole else BEYOND for cell, place in places.items()}
    rows, columns = (last + 1 for last in max(places.values()))
    fills = {(i, j): PAPER for i in range(rows) for j in range(columns) if (i, j) not in whole}
    fills |= {places[cell]: colour for cell, colour in colours.items()}
    title = f"the matrix, and the box at row {corner[0]}, column {corner[1]}"
    return picture_of(
        [
            Grid(rows, columns, whole, fills, title, "yellow: beyond the matrix"),
            Grid(len(box), len(box[0]), landed, colours, "what landed in shared memory"),
        ]
    )


def life_of(mbarrier: Any, events: Sequence[tuple[str, int]]) -> Picture:
    """Play each (method, bytes) on a model mbarrier, and show its state after each."""

    def state() -> list[Any]:
        waits = ["passes" if mbarrier.try_wait(parity) else "is held" for parity in (0, 1)]
        return [mbarrier.missing_arrivals, mbarrier.missing_bytes, mbarrier.phase, *waits]

    states = [state()]
    for method, nbytes in events:
        getattr(mbarrier, method)(nbytes)
        states.append(state())
    labels = {(i, j): value for i, row in enumerate(states) for j, value in enumerate(row)}
    return picture_of(
        Grid(
            len(states),
            5,
            labels,
            {cell: category(2) for cell, value in labels.items() if value == "passes"},
            title="an mbarrier after each event: what it still misses, and who may pass",
            row_names=["new", *(f"{method}({nbytes})" for method, nbytes in events)],
            column_names=["arrivals", "bytes", "phase", "wait(0)", "wait(1)"],
        )
    )


def ring(model: type, stages: int, latency: int, steps: int) -> Picture:
    """Run a producer and a slower consumer, which know of each other only by model mbarriers."""
    full, empty = ([model(1) for _ in range(stages)] for _ in range(2))
    labels: dict[tuple[int, int], int] = {}
    fills: dict[tuple[int, int], str] = {}
    holds, lands = [-1] * stages, [-1] * stages
    asked = begun = 0
    busy_until, ticks = -1, latency + 2 * steps
    for tick in range(ticks):
        if tick == busy_until:
            empty[(begun - 1) % stages].arrive()
        if tick in lands:
            full[lands.index(tick)].complete_tx(1)
        lap, stage = divmod(asked, stages)
        if asked < steps and empty[stage].try_wait((lap + 1) % 2):
            full[stage].arrive(1)
            holds[stage], lands[stage], asked = asked, tick + latency, asked + 1
        lap, stage = divmod(begun, stages)
        if tick >= busy_until and full[stage].try_wait(lap % 2):
            busy_until, begun = tick + 2, begun + 1
        for stage, step in enumerate(holds):
            row, in_use = 3 * stage, step == begun - 1 and tick < busy_until
            if step >= begun or (in_use and step >= 0):
                labels[row, tick] = step
                fills[row, tick] = (
                    MULTIPLYING if in_use else LOADING if tick < lands[stage] else PAPER
                )
            for below, mbarrier in ((1, full[stage]), (2, empty[stage])):
                labels[row + below, tick] = mbarrier.phase
                fills[row + below, tick] = category(7) if mbarrier.phase % 2 else PALE
    return picture_of(
        Grid(
            3 * stages,
            ticks,
            labels,
            fills,
            title="the step in each stage, and the phases of its two mbarriers",
            note="time runs to the right; blue: on its way; white: ready; orange: multiplied; "
            "dark grey: an odd phase",
            row_names=[n for s in range(stages) for n in (f"stage {s}", "full", "empty")],
            row_rules=[3],
        )
    )


def first_wave(orders: Mapping[str, Callable[[int, int], int]], ctas: int, side: int) -> Picture:
    """The tiles of C that run first under each order, and how many strips of A and B they need."""
    grids = []
    for name, order in orders.items():
        turns = {(m, n): order(m, n) for m in range(side) for n in range(side)}
        wave = {tile: LOADING for tile, turn in turns.items() if turn < ctas}
        of_a, of_b = (len(set(axis)) for axis in zip(*wave, strict=True))
        note = f"the first {ctas} need {of_a} strips of A and {of_b} of B"
        grids.append(Grid(side, side, turns, wave, name, note))
    return picture_of(grids)


def multicast(down: int, across: int) -> Picture:
    """Who fetches each part of the boxes that land in each CTA of a cluster."""
    ranks = {(m, n): m + down * n for m in range(down) for n in range(across)}
    fetchers = {
        (rank, part): fetcher
        for (m, n), rank in ranks.items()
        for part, fetcher in enumerate(
            [ranks[m, j] for j in range(across)] + [ranks[i, n] for i in range(down)]
        )
    }

    def coloured(cells: Mapping[tuple[int, int], int]) -> dict[tuple[int, int], str]:
        return {cell: category(rank) for cell, rank in cells.items()}

    return picture_of(
        [
            Grid(down, across, ranks, coloured(ranks), "the ranks, at their tiles of C"),
            Grid(
                len(ranks),
                across + down,
                fetchers,
                coloured(fetchers),
                title="the rank that fetches each part of a stage",
                row_names=[f"lands in rank {rank}" for rank in range(len(ranks))],
                column_names=[f"A, part {j}" for j in range(across)]
                + [f"B, part {i}" for i in range(down)],
            ),
        ]
    )
