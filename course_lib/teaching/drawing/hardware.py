"""Pictures of one warp's request: the sectors that it fetches, and its queues at the banks."""

import itertools
from collections.abc import Mapping
from typing import Any

from course_lib.layout import (
    BANK_BYTES,
    BANKS,
    SECTOR_BYTES,
    LayoutError,
    Request,
    Swizzle,
    composition,
    requests,
)
from course_lib.teaching.drawing.dispatch import VIEWS, titled, under
from course_lib.teaching.drawing.grid import Cell, Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, ORANGE, SKY, Picture, tint

USEFUL, WASTED = tint(SKY, 0.7), tint(ORANGE, 0.45)
MOST_LINES, MOST_TURNS = 8, 8
SECTOR_WORDS = SECTOR_BYTES // BANK_BYTES


def _request(layout: Any, number: int, access: dict[str, int]) -> Request:
    for request in itertools.islice(requests(layout, **access), number, None):
        return request
    raise LayoutError(f"{layout} makes no request number {number}")


def _first_lanes(request: Request, first: int = 0) -> dict[int, int]:
    """For each 4-byte word, the first lane that wants it."""
    lanes: dict[int, int] = {}
    for lane, address in enumerate(request.addresses, first):
        for word in sorted(Request((address,), request.width).words()):
            lanes.setdefault(word, lane)
    return lanes


def sector_grid(layout: Any, request: int = 0, **access: int) -> Grid:
    """The 128-byte lines that a request touches, a cell for each word, labelled with its lane."""
    made = _request(layout, request, access)
    lanes, sectors = _first_lanes(made), made.sectors()
    lines = sorted({word // BANKS for word in lanes})
    shown = lines[:MOST_LINES]
    words = {(i, j): line * BANKS + j for i, line in enumerate(shown) for j in range(BANKS)}
    used, fetched = len(set(made.addresses)) * made.width, len(sectors) * SECTOR_BYTES
    return Grid(
        len(shown),
        BANKS,
        labels={cell: lanes[word] for cell, word in words.items() if word in lanes},
        fills={
            cell: USEFUL if word in lanes else WASTED
            for cell, word in words.items()
            if word // SECTOR_WORDS in sectors
        },
        title=f"{layout}   sectors: {len(sectors)}, bytes used: {used} of {fetched}",
        note="numbers are lanes" + "; orange is fetched but not wanted" * (used < fetched),
        row_names=[f"byte {line * BANKS * BANK_BYTES}" for line in shown],
        row_rules=[1],
        column_rules=[SECTOR_WORDS],
        whole=(len(lines), BANKS),
        cell_height=20,
    )


def bank_grid(layout: Any, request: int = 0, **access: int) -> Grid:
    """A column for each bank and a row for each turn. A cell names the lane that is served."""
    made = _request(layout, request, access)
    served: dict[Cell, int] = {}
    fills, turn, first_lane = {}, 0, 0
    for phase, turns in zip(made.phases(), made.turns(), strict=True):
        queues = [0] * BANKS
        for word, lane in _first_lanes(phase, first_lane).items():
            bank = word % BANKS
            if (row := turn + queues[bank]) < MOST_TURNS:
                served[row, bank] = lane
                fills[row, bank] = WASTED if queues[bank] else USEFUL
            queues[bank] += 1
        turn, first_lane = turn + turns, first_lane + len(phase.addresses)
    ways = max(made.turns())
    verdict = f"{ways}-way conflict" if ways > 1 else "no conflict"
    return Grid(
        min(turn, MOST_TURNS),
        BANKS,
        labels=served,
        fills=fills,
        title=f"{layout}   turns: {turn} ({verdict})",
        note="columns are banks, numbers are lanes" + "; orange had to wait" * (ways > 1),
        row_names=[f"turn {row + 1}" for row in range(min(turn, MOST_TURNS))],
        column_names=range(BANKS),
        whole=(turn, BANKS),
        cell_height=20,
    )


def sectors_view(*layouts: Any, **options: int) -> Picture:
    """Takes `request`, and the `element_bytes`, `vector` and `base` of `count_sectors`."""
    return picture_of(*(under(title, sector_grid(tv, **options)) for title, tv in titled(layouts)))


def banks_view(*things: Any, **options: int) -> Picture:
    """Options as for sectors. A swizzle stands for the layout before it, swizzled."""
    grids, plain = [], None
    for title, thing in titled(things):
        if not isinstance(thing, Swizzle):
            plain = thing
        elif plain is None:
            raise TypeError(f"put a layout before {thing}, so that it has something to swizzle")
        layout = composition(thing, plain) if isinstance(thing, Swizzle) else thing
        grids.append(under(title, bank_grid(layout, **options)))
    return picture_of(*grids)


def counted_beside_measured(
    counts: Mapping[str, float], counted: str, times: Mapping[str, float]
) -> Picture:
    """Two bars for each label: what the layout predicts, and the microseconds that a GPU took."""
    labels = [label for label in counts if label in times]
    words = "; ".join(f"{x}: {counts[x]:g} {counted}, {times[x]:,.1f} µs" for x in labels)
    picture = Picture(7, 0.3 * len(labels) + 0.5, words, layout="constrained")
    source = "stored measurement" if getattr(times, "stored", False) else "measured"
    panels = [(f"counted: {counted}", counts, ORANGE), (f"{source}: µs", times, BLUE)]
    for axes, (title, values, colour) in zip(
        picture.subplots(1, 2, sharey=True), panels, strict=True
    ):
        bars = axes.barh(labels, [values[label] for label in labels], color=colour)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set_title(title, loc="left", size=10)
        axes.set(xticks=[], ylim=(len(labels) - 0.4, -0.6), xmargin=0.15)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return picture


VIEWS.update(sectors=sectors_view, banks=banks_view)
