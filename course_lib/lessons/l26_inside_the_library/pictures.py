"""Pictures for lesson 26: the kernel's profile, its rarer paths, and lanes that share a row."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from course_lib.lessons.shared.ladder_pictures import CHOSEN, KEPT, plot, source_of, strip
from course_lib.lessons.shared.ladder_pictures import rungs as rungs
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import ORANGE, SKY, Picture, category, tint


def profile(times: Mapping[str, float]) -> Picture | None:
    """Each step's share of a call. `times` has "shape: step" for a kernel that stops after it."""
    shapes: dict[str, dict[str, float]] = {}
    for label, time in times.items():
        shape, step = label.split(": ")
        shapes.setdefault(shape, {})[step] = time
    if not shapes:
        return None
    picture, axes = plot(7.2, 0.5 * len(shapes) + 1, f"Microseconds up to each step: {shapes}")
    for shape, ends in shapes.items():
        total = max(ends.values())
        for i, (step, (start, end)) in enumerate(
            zip(ends, pairwise([0, *ends.values()]), strict=True)
        ):
            width, name = max(end - start, 0), f"{shape}\n{total:.1f} µs in all"
            legend = step if shape == next(iter(shapes)) else None
            bar = axes.barh(
                name, width / total, left=start / total, color=category(i), label=legend
            )
            axes.bar_label(bar, [f"{width:.1f}" * (width > total / 30)], label_type="center")
    axes.set(xlim=(0, 1), xticks=[], xlabel=f"µs for each step ({source_of(times)})")
    axes.invert_yaxis()
    picture.legend(loc="outside upper center", ncols=5, frameon=False)
    return picture


def bin_sizes(ways: Mapping[str, Sequence[int]], bins: int) -> Picture:
    """How many keys land in each bin, for each way of choosing their bins."""
    sizes = {name: Counter(where) for name, where in ways.items()}
    words = "; ".join(f"{name}: the fullest has {max(n.values())}" for name, n in sizes.items())
    picture, axes = plot(6.2, 2.2, words)
    for (name, counts), colour in zip(sizes.items(), (SKY, ORANGE), strict=True):
        axes.stairs([counts[bin] for bin in range(bins)], fill=True, color=colour, label=name)
    axes.set(xlabel="bin, best first", ylabel="survivors")
    axes.legend(frameon=False)
    return picture


def dealt_row(tiles: int, pieces: int) -> Picture:
    """A row folded into `pieces` columns, each `tiles` pieces long. A tile is a band across."""
    cells = {(t, p): p * tiles + t for t in range(tiles) for p in range(pieces)}
    return picture_of(
        Grid(
            tiles,
            pieces,
            cells,
            {cell: KEPT for cell in cells if cell[0] == 0},
            title=f"a row of {tiles * pieces} pieces, folded: each cell is a piece's number",
            row_names=[f"tile {t}" for t in range(tiles)],
        )
    )


def lanes_merging(row: Sequence[int], lanes: int, k: int) -> Picture:
    """Each lane's best k of its share of `row`, and its part of a merged list after each round."""
    shares = [list(row[lane::lanes]) for lane in range(lanes)]
    best = sorted(row, reverse=True)[:k]
    stages = {"loaded": shares}
    lists = stages[f"{lanes} lists of {k}"] = [sorted(share, reverse=True)[:k] for share in shares]
    for bit in (lanes >> step for step in range(1, lanes.bit_length())):
        merged, each = list(lists), k * bit // lanes
        for first in range(bit):
            members = range(first, lanes, bit)[:: -1 if first & bit // 2 else 1]
            keys = sorted((key for lane in members for key in lists[lane]), reverse=True)
            for part, lane in enumerate(members):
                merged[lane] = keys[part * each : (part + 1) * each]
        lists = stages[f"{bit} list{'s' * (bit > 1)}"] = merged
    grids: list[Grid] = []
    for title, held in stages.items():
        cells = {(lane, i): v for lane, mine in enumerate(held) for i, v in enumerate(mine)}
        fills = {cell: KEPT for cell, value in cells.items() if value in best}
        names = [f"lane {lane}" for lane in range(lanes) if not grids]
        grids.append(Grid(lanes, len(held[0]), cells, fills, title, row_names=names))
    return picture_of(grids)


def best_vectors(row: Sequence[int], k: int, width: int = 4) -> Picture:
    """`row`, a vector to a column. The k with the best maxima are outlined, the winners filled."""
    vectors = [[*row[i : i + width], max(row[i : i + width])] for i in range(0, len(row), width)]
    chosen = sorted(range(len(vectors)), key=lambda v: -vectors[v][-1])[:k]
    best = sorted(row, reverse=True)[:k]
    cells = {(i, v): score for v, vector in enumerate(vectors) for i, score in enumerate(vector)}
    fills = {(i, v): KEPT for (i, v), score in cells.items() if i < width and score in best}
    return picture_of(
        Grid(
            width + 1,
            len(vectors),
            cells,
            fills | {(width, v): tint(ORANGE, 0.5) for v in chosen},
            title=f"a row of {len(row)}, one vector to a column",
            row_names=[*(f"score {i}" for i in range(width)), "maximum"],
            row_rules=[width],
            outlined=[(i, v) for i, v in cells if v in chosen and i < width],
        )
    )


def choices(
    choose: Callable[[int, int], str], rows: Sequence[int], lengths: Sequence[int], title: str
) -> Picture:
    """A table of `choose(rows, length)`, coloured by the first word of each choice."""
    cells = {(i, j): choose(m, n) for i, m in enumerate(rows) for j, n in enumerate(lengths)}
    kinds = list(dict.fromkeys(choice.split()[0] for choice in cells.values()))
    return picture_of(
        Grid(
            len(rows),
            len(lengths),
            cells,
            {cell: category(kinds.index(choice.split()[0])) for cell, choice in cells.items()},
            title=title,
            note="across: the length of a row",
            row_names=[f"{m:,} row{'s' * (m > 1)}" for m in rows],
            column_names=[f"{n:,}" for n in lengths],
        )
    )


def flood(row: Sequence[float], k: int) -> Picture:
    """A row that is mostly one value: the scores above it, and the first ties that fill up k."""
    tie = max(row, key=row.count)
    above = [i for i, score in enumerate(row) if score > tie]
    first_ties = [i for i, score in enumerate(row) if score == tie][: k - len(above)]
    return picture_of(
        strip(
            f"k = {k}: {len(above)} scores survive a bound just above {tie:g} (blue), "
            f"and the first {len(first_ties)} ties fill the other places (orange)",
            [f"{score:g}" for score in row],
            dict.fromkeys(above, KEPT) | dict.fromkeys(first_ties, CHOSEN),
            column_names=range(len(row)),
        )
    )
