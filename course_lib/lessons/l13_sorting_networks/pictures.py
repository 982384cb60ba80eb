"""Lesson 13's pictures. Those of bitonic networks are recorded from the library's own steps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from course_lib.examples import networks
from course_lib.examples.comparators import Network, heap_updates, run_network
from course_lib.lessons.shared.row_pictures import named_rows
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    PAPER,
    VERMILION,
    Picture,
    category,
)
from course_lib.teaching.triton_checks import trace
from course_lib.topk import triton_helpers
from course_lib.topk.triton_backend import network


class Step(NamedTuple):
    """One call of a step: the row that it got, its constants, and the row that it returned."""

    before: list[int]
    settings: tuple[int, ...]
    after: list[int]


def _steps(name: str, launcher: Callable[..., Any], *arguments: Any) -> list[Step]:
    """Each call of the device function `name` while `launcher(*arguments)` runs."""
    with trace() as traced:
        launcher(*arguments)
    calls: Any = traced.calls(name)
    return [Step(c.before[0].tolist(), c.settings, c.after[0].tolist()) for c in calls]


def _tile(values: Sequence[int]) -> torch.Tensor:
    return torch.tensor([list(values)], dtype=torch.int32)


def _steps_of_a_sort(values: Sequence[int]) -> list[Step]:
    sort = triton_helpers.bitonic_sort
    return _steps("compare_exchange", networks.on_tile, sort, _tile(values), len(values))


def heaps_in_lockstep(rows: torch.Tensor, k: int) -> Picture:
    """A mark wherever a thread's heap takes an element, and under them where any thread's does."""
    busy = np.array([heap_updates(row, k) for row in rows.tolist()])
    anyone = busy.any(axis=0, keepdims=True)
    words = f"a thread inserts {busy.mean():.0%} of its elements; its warp, at {anyone.mean():.0%}"
    picture = Picture(9, 2.9, words, layout="constrained")
    threads, warp = picture.subplots(2, sharex=True, height_ratios=(8, 1))
    for axes, marks, colour in ((threads, busy, BLUE), (warp, anyone, VERMILION)):
        axes.imshow(marks, cmap=ListedColormap([PALE, colour]), aspect="auto", interpolation="none")
    threads.set(ylabel="thread", title=f"A thread inserts {busy.mean():.0%} of its elements")
    warp.set(yticks=[], xlabel="element", title=f"Its warp stops for {anyone.mean():.0%} of them")
    warp.set_ylabel("warp")
    return picture


def _wires(steps: Sequence[Network], states: Sequence[Sequence[int]], names: list[str]) -> Picture:
    """Wires left to right, with the values on them before and after each step."""
    n, reach = len(states[0]), [max(abs(a - b) for a, b in step) for step in steps]
    edges = np.cumsum([0, *(1 + 0.2 * distance for distance in reach)])
    words = f"{sum(map(len, steps))} comparators take {list(states[0])} to {list(states[-1])}"
    picture = Picture(min(10, 0.8 + 0.85 * edges[-1]), 0.7 + 0.3 * n, words, layout="constrained")
    axes = picture.subplots()
    axes.hlines(range(n), 0, edges[-1], color=GREY, lw=0.8, antialiased=False)
    for x, before, state in zip(edges, [states[0], *states], states, strict=False):
        for wire, value in enumerate(state):
            box = {"fc": PAPER if value == before[wire] else category(3), "ec": "none", "pad": 2}
            axes.text(x, wire, str(value), ha="center", va="center", size=9, bbox=box, color=INK)
    for left, step, distance, name in zip(edges, steps, reach, names, strict=False):
        for a, b in step:
            _comparator(axes, left + 0.6 + 0.2 * (min(a, b) % distance), a, b)
        axes.text(left + 0.5 + 0.1 * distance, -0.6, name, ha="center", size=8, color=GREY)
    axes.set(xlim=(-0.3, edges[-1] + 0.3), ylim=(n - 0.5, -1.6), xticks=[], yticks=range(n))
    axes.set_frame_on(False)
    axes.tick_params(length=0, labelsize=8, labelcolor=GREY)
    axes.set_ylabel("wire", size=8, color=GREY)
    return picture


def _comparator(axes: Axes, x: float, greater: int, lesser: int) -> None:
    colour, head = (BLUE, "^") if greater < lesser else (VERMILION, "v")
    axes.plot([x, x], [greater, lesser], color=colour, lw=1.6, antialiased=False)
    axes.plot(x, greater, head, color=colour, ms=7)
    axes.plot(x, lesser, "o", color=colour, ms=3.5)


def comparators(pairs: Network, values: Sequence[int]) -> Picture:
    """A network of single comparators at work on `values`."""
    states = [run_network(pairs[:done], values) for done in range(len(pairs) + 1)]
    return _wires([[pair] for pair in pairs], states, [str(pair) for pair in pairs])


def sorting_network(values: Sequence[int]) -> Picture:
    """The comparators that `bitonic_sort` runs on `values`, whose count is a power of two."""
    wires = range(len(values))
    calls = _steps_of_a_sort(values)
    steps = []
    for call in calls:  # on distinct values, a step shows who is paired and who gets the greater
        with trace():
            other = networks.try_partner(_tile(wires), call.settings[0])[0].tolist()
            got = networks.try_compare_exchange(_tile(wires), *call.settings)[0].tolist()
        steps.append([(i, other[i]) for i in wires if got[i] > got[other[i]]])
    names = ["distance {}\nrun {}".format(*call.settings) for call in calls]
    return _wires(steps, [values, *(call.after for call in calls)], names)


def merge_steps(values: Sequence[int]) -> Picture:
    """A bitonic row as bars, after each step of `bitonic_merge`. Its better half is blue."""
    calls = _steps("compare_exchange", networks.try_bitonic_merge, _tile(values), len(values))
    states = [("bitonic", list(values), len(values))]
    states += [(f"after distance {c.settings[0]}", c.after, c.settings[0]) for c in calls]
    picture = Picture(10, 1.8, f"{list(values)} becomes {calls[-1].after}", layout="constrained")
    middle = np.median(values)
    for axes, (title, state, part) in zip(picture.subplots(1, len(states)), states, strict=True):
        colours = [BLUE if value > middle else ORANGE for value in state]
        axes.bar(range(len(state)), state, color=colours, antialiased=False)
        for edge in range(part, len(state), part) if part > 1 else ():
            axes.axvline(edge - 0.5, color=INK, lw=0.8, ls=":")
        axes.set_title(title, size=10)
        axes.set_axis_off()
    return picture


def partners(n: int, distance: int) -> Picture:
    """Who `partner` pairs with whom, in the row and in the shape that puts pairs on one axis."""
    with trace():
        other = networks.try_partner(_tile(range(n)), distance)[0].tolist()
    pairs = sorted({min(i, other[i]) for i in range(n)})
    colour = [category(pairs.index(min(i, other[i]))) for i in range(n)]
    fills = {(row, i): colour[i] for row in range(2) for i in range(n)}
    flat = named_rows(
        [("i", range(n)), (f"i ^ {distance}", other)], fills, title="pairs share a colour"
    )
    folded = []
    for number, block in enumerate(np.arange(n).reshape(-1, 2, distance)):
        labels = {(i, j): int(block[i, j]) for i in range(2) for j in range(distance)}
        fills = {cell: colour[i] for cell, i in labels.items()}
        folded.append(Grid(2, distance, labels, fills, title=f"pairs[{number}]"))
    return picture_of([flat, *folded])


def halving(values: Sequence[int], k: int) -> Picture:
    """The row after each round of `bitonic_topk`, with the eventual winners outlined."""
    calls = _steps("bitonic_merge", networks.try_bitonic_topk, _tile(values), k)
    rounds = [call for call in calls if len(call.before) < len(values)]
    in_runs = [call.after for call in calls if len(call.before) == len(values)]
    rows = [("input", list(values)), (f"runs of {k}", in_runs[-1] if in_runs else list(values))]
    for call in rounds:
        rows += [("maxima", call.before), ("merged", call.after)]
    cells = [(i, j) for i, (_, row) in enumerate(rows) for j in range(len(row))]
    fills = {(i, j): category(j // k % 2) for i, j in cells if i % 2}
    winners = [(i, j) for i, j in cells if rows[i][1][j] >= min(rows[-1][1])]
    title = f"the best {k} of {len(values)}: {rows[-1][1]}"
    note = "blue runs descend, orange runs ascend; the winners are outlined"
    return picture_of(named_rows(rows, fills, outlined=winners, title=title, note=note))


def streaming(values: Sequence[int], k: int, tile: int) -> Picture:
    """What `streaming_topk` holds after each tile of `values`."""
    starts = [_tile(values[: end + tile]).float() for end in range(0, len(values), tile)]
    with trace():  # What it holds after a tile is its answer for the row so far.
        held = [networks.streaming_topk(start, k, tile)[0].tolist() for start in starts]
    tiles = [(f"tile {t}", values[t * tile : (t + 1) * tile]) for t in range(len(held))]
    entered = [divmod(i, tile) for t, kept in enumerate(held) for i in kept if i // tile == t]
    fills = {divmod(i, tile): category(i // tile) for i in range(len(values))}
    read = named_rows(tiles, fills, outlined=entered, title="read", note="outlined: gets into best")
    best = [("", [values[i] for i in indices]) for indices in held]
    origins = {
        (t, j): category(i // tile) for t, kept in enumerate(held) for j, i in enumerate(kept)
    }
    return picture_of([read, named_rows(best, origins, title="best, afterwards")])


def step_costs(n: int, threads: int) -> Picture:
    """How far the values travel in each step of `bitonic_sort`, as loaded and after `deal`."""
    calls = _steps_of_a_sort(range(n))
    with trace():
        dealt = networks.on_tile(network.deal, _tile(range(n)), threads)[0].tolist()
    distances = [call.settings[0] for call in calls]
    grids = []
    for title, loaded_at in (("as loaded", list(range(n))), ("after deal", dealt)):
        thread = [position % threads for position in loaded_at]
        shuffles = [thread[0] != thread[distance] for distance in distances]
        fills = {(0, j): category(int(far)) for j, far in enumerate(shuffles)}
        labels = ["S" if far else "r" for far in shuffles]
        title = f"{title}: {sum(shuffles)} of {len(distances)} steps shuffle"
        grids.append(named_rows([("step", labels)], fills, column_names=distances, title=title))
    grids[
        -1
    ].note = "above each step, its distance.  r: between one thread's registers.  S: shuffle"
    return picture_of(*grids)
