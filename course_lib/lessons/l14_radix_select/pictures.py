"""Lesson 14's pictures, each made by running the library's selection kernels on the CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from matplotlib.patches import Patch

from course_lib.examples import selection
from course_lib.lessons.shared.row_pictures import named_rows
from course_lib.teaching.drawing.grid import picture_of
from course_lib.teaching.drawing.style import (
    BLUE,
    GREY,
    INK,
    PALE,
    VERMILION,
    Picture,
    category,
    tint,
)
from course_lib.teaching.triton_checks import Trace, trace
from course_lib.topk.triton_backend import radix_blocks
from course_lib.topk.triton_backend.rows import rows_of

WON, IN_DOUBT, OUT = category(0), category(1), PALE


def _ints(values: Sequence[int]) -> torch.Tensor:
    return torch.tensor(list(values), dtype=torch.int32)


def _select(row: torch.Tensor, k: int, tile: int | None = None) -> Trace:
    """What `radix_blocks` does with one row."""
    rows = rows_of(row, 0, largest=True)
    radix_blocks.find_and_store(rows, k, rows.scratch(k, rows.index_dtype), None, tile)
    with trace() as traced:
        rows.schedule.run(row)
    return traced


def _argument(traced: Trace, name: str) -> torch.Tensor:
    """The tensor that the last launch got under this name."""
    last = traced.launches[-1]
    return last.args[last.kernel.arg_names.index(name)]


def small_passes(keys: Sequence[int], k: int, places: int) -> Picture:
    """Radix select in base ten: each key's digit in each pass, and what becomes of the key."""
    fate = [IN_DOUBT] * len(keys)
    rows: list[tuple[str, Sequence[object]]] = [("key", keys)]
    fills: dict[tuple[int, int], str] = {}
    for place in range(places):
        digits = [key // 10 ** (places - 1 - place) % 10 for key in keys]
        counted = [i for i in range(len(keys)) if fate[i] == IN_DOUBT]
        histogram = torch.bincount(_ints([digits[i] for i in counted]), minlength=16).int()
        with trace():
            pivot, left = selection.try_pivot_digit(histogram, k).tolist()
        for i in counted:
            fate[i] = WON if digits[i] > pivot else IN_DOUBT if digits[i] == pivot else OUT
        shown = [digits[i] if i in counted else "" for i in range(len(keys))]
        fills |= {(len(rows), i): colour for i, colour in enumerate(fate)}
        rows.append((f"want {k}, pivot {pivot}", shown))
        k = left
    note = "blue: has won.  orange: has the pivot digit, still in doubt.  grey: out"
    title = f"one row for each pass; in the end {k} of the ties win"
    return picture_of(
        named_rows(rows, fills, column_names=range(len(keys)), title=title, note=note)
    )


def passes(scores: torch.Tensor, k: int) -> Picture:
    """The histogram of each pass that `radix_blocks` makes over one row."""
    histograms = _argument(_select(scores, k), "histograms").view(-1, 256)
    picture = Picture(9, 0.6 + 1.15 * len(histograms), layout="constrained")
    panels = picture.subplots(len(histograms), sharex=True, squeeze=False)[:, 0]
    titles: list[str] = []
    for axes, histogram in zip(panels, histograms, strict=True):
        with trace():
            pivot, left = selection.try_pivot_digit(histogram, k).tolist()
        colours = [tint(GREY, 0.6)] * pivot + [VERMILION] + [BLUE] * (255 - pivot)
        axes.bar(range(256), histogram.tolist(), 1, color=colours, antialiased=False)
        axes.axvline(pivot, color=VERMILION, lw=0.8, ls=":")
        titles.append(
            f"pass {len(titles) + 1}: {k} wanted of {int(histogram.sum()):,}. Pivot {pivot}: "
            f"{k - left} win, {int(histogram[pivot]):,} stay in doubt"
        )
        axes.set_title(titles[-1], size=10, loc="left")
        axes.set(yscale="log", ylim=(0.5, 2 * len(scores)), xlim=(-1, 256), ylabel="keys")
        axes.minorticks_off()
        k = left
    kinds = {"out": tint(GREY, 0.6), "pivot": VERMILION, "win": BLUE}
    handles = [Patch(color=colour, label=name) for name, colour in kinds.items()]
    panels[0].legend(handles=handles, ncols=3, loc="upper center", frameon=False, fontsize=9)
    panels[-1].set_xlabel("digit")
    picture.words = "; ".join(titles)
    return picture


def bisection(keys: Sequence[int], k: int, trials: Sequence[int]) -> Picture:
    """The keys on a number line, once for each trial threshold, with those that reach it dark."""
    picture = Picture(9, 0.7 + 0.32 * len(trials), f"trials {list(trials)}", layout="constrained")
    axes, points = picture.subplots(), np.array(keys)
    verdicts = []
    for line, trial in enumerate(trials):
        reach = points >= trial
        axes.plot(points[reach], [line] * reach.sum(), "o", color=BLUE, ms=5)
        axes.plot(points[~reach], [line] * (~reach).sum(), "o", color=GREY, mfc="none", ms=5)
        axes.vlines(trial, line - 0.4, line + 0.4, color=VERMILION, lw=2)
        verdict = "keep" if reach.sum() >= k else "undo"
        verdicts.append(f"try {trial}: {reach.sum()} reach it, {verdict}")
    axes.set_yticks(range(len(trials)), verdicts, size=9, color=INK)
    axes.set(ylim=(len(trials) - 0.4, -0.6), xlabel="key")
    return picture


def compaction(keys: Sequence[int], threshold: int, ties: int) -> Picture:
    """The scans behind `compact`, and the list that its slots fill."""
    with trace():
        slots = selection.try_compact(_ints(keys), threshold, ties).tolist()
    winners = sorted((slot, i) for i, slot in enumerate(slots) if slot >= 0)
    kind = [WON if key > threshold else IN_DOUBT if key == threshold else OUT for key in keys]
    rows: list[tuple[str, Sequence[object]]] = [
        ("key", keys),
        ("ties so far", np.cumsum(np.array(keys) == threshold).tolist()),
        ("wins", [int(slot >= 0) for slot in slots]),
        ("winners so far", np.cumsum(np.array(slots) >= 0).tolist()),
        ("slot", [slot if slot >= 0 else "" for slot in slots]),
    ]
    fills = {(0, i): colour for i, colour in enumerate(kind)}
    fills |= {(1, i): colour for i, colour in enumerate(kind) if colour == IN_DOUBT}
    fills |= {(row, i): kind[i] for row in (2, 3, 4) for _, i in winners}
    title = f"threshold {threshold}, with room for {ties} ties"
    return picture_of(
        named_rows(rows, fills, column_names=range(len(keys)), title=title),
        named_rows(
            [("index".rjust(14), [i for _, i in winners])],
            {(0, slot): kind[i] for slot, i in winners},
            column_names=range(len(winners)),
            title="the winners' list",
        ),
    )


def parts(keys: Sequence[int], k: int, tile: int) -> Picture:
    """How the blocks of `radix_blocks` share a row, and then the winners' list."""
    traced = _select(torch.tensor(list(keys), dtype=torch.int8), k, tile)
    winners = _argument(traced, "winners")[0].tolist()
    tallies = _argument(traced, "tallies").view(2, -1).tolist()
    stores = [store for store in traced.of_kind("store") if store.argument.name == "winners"]
    stored_by = {int(at): s.program[0] for s in stores for at in s.offsets[s.mask]}
    blocks = range(len(tallies[0]))
    return picture_of(
        named_rows(
            [("key", keys)],
            {(0, i): category(i // tile) for i in range(len(keys))},
            column_names=range(len(keys)),
            outlined=[(0, i) for i in winners],
            title=f"{len(blocks)} blocks; the threshold is {min(keys[i] for i in winners)}",
        ),
        [
            named_rows(
                [("above", tallies[0]), ("tied", tallies[1])],
                {(kind, block): category(block) for kind in range(2) for block in blocks},
                column_names=blocks,
                title="each block's tallies",
            ),
            named_rows(
                [("index", winners), ("stored by", [stored_by[slot] for slot in range(k)])],
                {(line, slot): category(stored_by[slot]) for line in range(2) for slot in range(k)},
                column_names=range(k),
                title="the winners' list",
            ),
        ],
    )


def groups(keys: Sequence[int], k: int, group: int) -> Picture:
    """A row with a group to a column, and what `select_by_groups` reads a second time."""
    row = _ints(keys)
    with trace(row) as traced:
        winners = selection.select_by_groups(row, k, group).tolist()
    loads = [a for a in traced.of_kind("load") if a.launch == 1 and a.argument.name == "keys"]
    reread = [int(i) for load in loads for i in load.offsets[load.mask]]
    table = row.view(-1, group).T
    rows = [(f"+{i}", line) for i, line in enumerate(table.tolist())]
    fills = {(i % group, i // group): WON for i in reread}
    fills |= {(group, i // group): IN_DOUBT for i in reread}
    return picture_of(
        named_rows(
            [*rows, ("maximum", table.amax(0).tolist())],
            fills,
            column_names=range(0, len(keys), group),
            row_rules=[group],
            outlined=[(i % group, i // group) for i in winners],
            title=f"the best {k} of {len(keys)} keys, from a second look at {len(reread)}",
            note="orange: the best maxima.  blue: read again.  outlined: the winners",
        )
    )
