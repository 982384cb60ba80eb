"""Pictures for lesson 17: samples, and who reads which part of a row."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from course_lib.lessons.shared.ladder_pictures import plot, strip
from course_lib.lessons.shared.ladder_pictures import rungs as rungs
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    Picture,
    category,
    shade,
    tint,
)
from course_lib.teaching.simulator import Run


def busy_sms(launches: Mapping[str, int], count: int = 132) -> Picture:
    """How much of a card can be busy with each number of blocks."""
    return picture_of(
        [
            Grid(
                count // 12,
                12,
                {},
                {divmod(i, 12): BLUE for i in range(min(blocks, count))},
                title=f"{name}: {min(blocks, count)} of {count} at work",
                cell_height=9,
            )
            for name, blocks in launches.items()
        ]
    )


def who_reads(run: Run, buffer: str = "x") -> Picture:
    """A line for each block of each launch, marked where it read whole vectors of `buffer`."""
    vectors: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for access in run.select(buffer, "read").accesses:
        if access.size == 16:
            vectors[access.launch, access.block][access.element] += 1
    names = [
        f"{run.launches[launch].kernel.removesuffix('_kernel')}, block {block}"
        for launch, block in sorted(vectors)
    ]
    passes = 4 * sum(line.total() for line in vectors.values()) / run.lengths[buffer]
    picture, axes = plot(7, 0.22 * len(names) + 0.65, f"{len(names)} blocks, {passes:.2f} passes")
    for y, key in enumerate(sorted(vectors)):
        starts = [at for at in sorted(vectors[key]) if at - 4 not in vectors[key]]
        ends = [at + 4 for at in sorted(vectors[key]) if at + 4 not in vectors[key]]
        spans = [(start, end - start) for start, end in zip(starts, ends, strict=True)]
        axes.broken_barh(spans, (y - 0.4, 0.8), color=ORANGE if key[0] else BLUE, linewidth=0)
    axes.set_yticks(range(len(names)), names, size=9)
    axes.set(xlim=(0, run.lengths[buffer]), ylim=(len(names) - 0.5, -0.5), xlabel="column")
    return picture


def winners_by_tile(ways: Mapping[str, Sequence[int]], tiles: int) -> Picture:
    """How many winners each tile holds. Each way lists the tile of every winner."""
    grids = []
    for name, homes in ways.items():
        counts = [homes.count(tile) for tile in range(tiles)]
        fills = {tile: shade(2 * n / len(homes)) for tile, n in enumerate(counts) if n}
        grids.append(strip(name, counts, fills, column_names=range(tiles), outlined=[(0, 0)]))
    return picture_of(grids)


def survivor_spread(totals: Mapping[int, Any], k: int, capacity: int) -> Picture:
    """For each rank, a histogram of the numbers of survivors in many rows."""
    missed = {rank: ((n < k) | (n > capacity)).float().mean() for rank, n in totals.items()}
    labels = [f"rank {rank}: {share:.0%} miss" for rank, share in missed.items()]
    picture, axes = plot(6.6, 2.3, "; ".join(labels))
    axes.axvspan(k, capacity, color=tint(GREEN, 0.15), linewidth=0)
    edges = range(0, max(int(n.max()) for n in totals.values()) + 32, 16)
    for label, n, colour in zip(labels, totals.values(), (ORANGE, BLUE, PURPLE), strict=False):
        heights, _, _ = axes.hist(n.tolist(), edges, histtype="step", color=colour, linewidth=2)
        axes.text(n.median().item() - 10, heights.max() + 3, label, va="bottom")
    axes.margins(y=0.2)
    axes.set(xlabel=f"survivors (shaded: from k = {k} to {capacity})", ylabel="rows", xlim=0)
    return picture


def phases(run: Run, names: Sequence[str]) -> Picture:
    """How many memory accesses each block made between one barrier and the next."""
    work = Counter((access.block, min(access.phase, len(names) - 1)) for access in run.accesses)
    blocks = 1 + max(block for block, _ in work)
    return picture_of(
        Grid(
            blocks,
            len(names),
            work,
            {cell: category(cell[0]) for cell in work},
            title="accesses to memory, between barriers",
            row_names=[f"block {block}" for block in range(blocks)],
            column_names=names,
            column_rules=[1],
        )
    )
