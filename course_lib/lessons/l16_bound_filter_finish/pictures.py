"""Pictures for lesson 16: the three steps, the search, and a ladder's times beside its floor."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from course_lib.layout import Layout, right_inverse, size
from course_lib.lessons.shared.ladder_pictures import CHOSEN, KEPT, plot, strip
from course_lib.lessons.shared.ladder_pictures import print_rungs as print_rungs
from course_lib.lessons.shared.ladder_pictures import rungs as rungs
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    VERMILION,
    Picture,
    category,
    tint,
)
from course_lib.teaching.simulator import Run


def three_steps(row: Sequence[int], k: int, groups: int) -> Picture:
    """Bound, filter and finish for a row that is dealt out to `groups` groups."""
    maxima = [max(row[group::groups]) for group in range(groups)]
    bound = sorted(maxima)[-k]
    survivors = sorted((score for score in row if score >= bound), reverse=True)
    cells = {divmod(i, groups): score for i, score in enumerate(row)}
    depth = len(row) // groups
    tops = {(depth, group): best for group, best in enumerate(maxima)}
    return picture_of(
        [
            Grid(
                depth + 1,
                groups,
                cells | tops,
                {cell: CHOSEN for cell, best in tops.items() if best >= bound},
                title=f"1. bound: {k} maxima reach {bound}",
                note="each column is a group",
                row_names=[""] * depth + ["max"],
                row_rules=[depth],
                outlined=[(depth, maxima.index(bound))],
            ),
            Grid(
                depth,
                groups,
                cells,
                {cell: KEPT for cell, score in cells.items() if score >= bound},
                title=f"2. filter: {len(survivors)} scores reach {bound}",
            ),
            strip(f"3. finish: the best {k} of those", survivors, dict.fromkeys(range(k), KEPT)),
        ]
    )


def owners(tiles: Mapping[str, Layout]) -> Picture:
    """For each thread-value layout, the thread that holds each vector of four columns."""
    strips = []
    for name, tile in tiles.items():
        inverse, threads = right_inverse(tile), size(tile, 0)
        holders = [inverse(column) % threads for column in range(0, size(tile), 4)]
        fills = dict(enumerate(map(category, holders)))
        note = "a cell is one vector, and names its thread; two make a sector"
        strips.append(strip(f"{name}: {tile}", holders, fills, column_rules=[2], note=note))
    return picture_of(*strips)


def survivors_against_k(counts: Mapping[str, Sequence[float]], rule: Sequence[float]) -> Picture:
    """Measured numbers of survivors for k = 1, 2, ..., beside those that a rule predicts."""
    ks = range(1, len(rule) + 1)
    picture, axes = plot(5.6, 2.5, f"survivors against k, from {rule[0]:.0f} to {rule[-1]:.0f}")
    for first, (name, measured) in enumerate(counts.items()):
        style = {"marker": "os"[first % 2], "color": (BLUE, ORANGE)[first % 2], "markersize": 5}
        axes.plot(ks[4 * first :: 8], measured[4 * first :: 8], ls="", label=name, **style)
    axes.plot(ks, rule, color=INK, linewidth=1, label="the rule")
    axes.plot(ks, ks, color=GREY, linewidth=1, linestyle=":", label="k itself")
    axes.set(xlabel="k", ylabel="survivors")
    axes.legend(frameon=False)
    return picture


def maxima_in_bins(run: Run, rank: int) -> Picture:
    """The histogram that the first block of a run made, and the bins that reach its bound."""
    atomics = run.select("histogram", "atomic").accesses
    tally = Counter(access.element for access in atomics if access.block == 0)
    counts = [tally[bin] for bin in range(max(tally) + 1)]
    pivot, through = next((b, t) for b, t in enumerate(accumulate(counts)) if t >= rank)
    words = f"bins 0 to {pivot} hold {through} maxima"
    picture, axes = plot(6.2, 1.9, words)
    colours = [BLUE if bin <= pivot else tint(GREY) for bin in range(len(counts))]
    axes.bar(range(len(counts)), counts, width=1, color=colours)
    axes.axvline(pivot + 0.5, ymax=0.8, color=VERMILION, linewidth=1.5)
    axes.text(0, 1.3 * max(counts), f"{words}; the bound is their edge", va="top", size=9)
    axes.set_ylim(0, 1.3 * max(counts))
    axes.set_yticks(range(0, max(counts) + 1, 2))
    axes.set(xlabel="bin (0 has the greatest keys)", ylabel="maxima")
    return picture


def busy_lanes(marks: Any) -> Picture:
    """From a warp's (lane, value) table of survivors: the turns that each filter takes."""
    lanes, values = marks.shape
    turns, deepest = int(marks.any(0).sum()), int(marks.sum(1).max())
    visits = {
        (turn, lane): value
        for lane in range(lanes)
        for turn, value in enumerate(reversed(marks[lane].nonzero().flatten().tolist()))
    }
    return picture_of(
        Grid(
            values,
            lanes,
            {},
            {(value, lane): BLUE for (_, lane), value in visits.items()},
            title=f"a branch for each value: the warp enters {turns} of the {values}",
            note="across: the lane; down: its values; dark: a survivor",
            column_names=range(lanes),
            cell_height=6,
        ),
        Grid(
            deepest,
            lanes,
            visits,
            dict.fromkeys(visits, KEPT),
            title=f"a loop over each lane's mask: {deepest} turns",
            note="in the cells: which of its values the lane visits",
            column_names=range(lanes),
        ),
    )


def counting_sort(keys: Sequence[int], width: int) -> Picture:
    """Count, scan, scatter and rank, with bins that are `width` keys wide."""
    bins = [(max(keys) - key) // width for key in keys]
    numbers, slots = range(max(bins) + 1), range(len(keys))
    counts = [bins.count(bin) for bin in numbers]
    table = (counts, [0, *accumulate(counts)])

    def laid_out(title: str, order: Sequence[int]) -> Grid:
        fills = {slot: category(bins[i]) for slot, i in enumerate(order)}
        return strip(title, [keys[i] for i in order], fills, column_names=slots)

    return picture_of(
        [
            laid_out("the survivors, coloured by bin", slots),
            Grid(
                2,
                len(numbers),
                {(y, bin): table[y][bin] for y in (0, 1) for bin in numbers},
                {(y, bin): category(bin) for y in (0, 1) for bin in numbers},
                title="count, and scan",
                row_names=["count", "start"],
                column_names=[f"{max(keys) - (bin + 1) * width + 1}+" for bin in numbers],
            ),
        ],
        [
            laid_out("scatter: bin by bin, in any order", sorted(slots, key=bins.__getitem__)),
            laid_out("rank inside each bin", sorted(slots, key=lambda i: -keys[i])),
        ],
    )


def attempts(run: Run, k: int, capacity: int) -> Picture:
    """How many survived each attempt of a search. Such a pass has one atomic for each survivor."""
    atomics = Counter(access.phase for access in run.select("kept", "atomic").accesses)
    restarts = [access.phase for access in run.select("kept", "write").accesses][1:]
    totals = [atomics[phase + 1] for phase in restarts]
    picture, axes = plot(6.2, 2.1, f"{len(totals)} attempts, the last with {totals[-1]} survivors")
    axes.axhspan(k, capacity, color=tint(GREEN, 0.25), linewidth=0)
    axes.text(1, (k * capacity) ** 0.5, f"from k to {capacity}: done", va="center")
    axes.plot(range(1, len(totals) + 1), totals, "o", color=BLUE, markersize=4)
    axes.set(xlabel="attempt", ylabel="survivors", yscale="symlog", ylim=(-0.5, 2 * max(totals)))
    axes.set_yticks([0, k, capacity], [0, k, capacity])
    return picture
