"""Pictures of a traced Triton kernel: where its tiles point, and which program touches what."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from course_lib.teaching.drawing.grid import MOST_COLUMNS, MOST_ROWS, Grid, picture_of
from course_lib.teaching.drawing.style import GREY, PALE, PAPER, VERMILION, Picture, category, tint

__all__ = ["draw_accesses", "draw_programs"]

if TYPE_CHECKING:
    from course_lib.teaching.simulator.ptx import Buffer
    from course_lib.teaching.triton_trace.records import Trace
    from course_lib.teaching.triton_trace.tiles import Access

MOST_ACCESSES = 8


def draw_accesses(trace: Trace, *names: str, around: Access | None = None) -> Picture:
    """For each named argument, its memory and under it a row for each access.

    With `around`, show the stretch of memory and of time in which that access happened.
    """
    names = names or ((around.argument.name,) if around else ())
    return picture_of(*(_accesses(trace, name, around) for name in names))


def draw_programs(trace: Trace, *names: str) -> Picture:
    """Each named argument in its own shape, labelled with the program that touched each element."""
    return picture_of([_programs(trace, name) for name in names])


def _accesses_to(trace: Trace, name: str) -> list[Access]:
    found = [access for access in trace.accesses if access.argument.name == name]
    if not found:
        known = sorted({access.argument.name for access in trace.accesses})
        raise ValueError(f"no kernel touched {name!r}; the trace has {known}")
    return found


def _number(trace: Trace, access: Access) -> int:
    """A program's place in its grid, which picks its colour."""
    return int(np.ravel_multi_index(access.program, trace.launches[access.launch].grid))


def _name(access: Access) -> object:
    return access.program[0] if len(access.program) == 1 else access.program


def _owns(argument: Buffer, offsets: np.ndarray) -> np.ndarray:
    """Which offsets are elements of the argument. A gap between strided rows is none."""
    members = np.append(argument.members(), False)
    return members[np.clip(offsets, -1, argument.length)]


def _accesses(trace: Trace, name: str, around: Access | None) -> Grid:
    every = _accesses_to(trace, name)
    argument, end = (around or every[0]).argument, MOST_ACCESSES
    first, last = 0, max(argument.length - 1, 0)
    if around:
        every = [access for access in every if access.argument is argument]
        end = every.index(around) + 1
    shown = every[max(end - MOST_ACCESSES, 0) : end]
    first = min(first, *(int(access.offsets.min()) for access in shown))
    last = max(last, *(int(access.offsets.max()) for access in shown))
    whole = (len(every) + 1, last - first + 1)
    if around and whole[1] > MOST_COLUMNS:
        active = around.offsets[around.mask]
        stray = active[~_owns(argument, active)]
        centre = int(stray[0] if len(stray) else active.max(initial=0))
        first = min(max(first, centre - MOST_COLUMNS // 2), last + 1 - MOST_COLUMNS)
    offsets = np.arange(first, min(last + 1, first + MOST_COLUMNS))
    owned = _owns(argument, offsets)

    labels: dict[tuple[int, int], object] = {}
    fills = {(i, j): PAPER for i in range(len(shown) + 1) for j in range(len(offsets))}
    fills |= {(0, int(j)): tint(GREY, 0.45) for j in np.flatnonzero(owned)}
    for i, access in enumerate(shown, start=1):
        for position, (offset, on) in enumerate(
            zip(access.offsets.flat, access.mask.flat, strict=True)
        ):
            j = int(offset - first)
            if not 0 <= j < len(offsets) or ((i, j) in labels and not on):
                continue
            labels[i, j] = "·" if not on else position if owned[j] else "!"
            colour = category(_number(trace, access)) if owned[j] else tint(VERMILION, 0.8)
            fills[i, j] = colour if on else PALE
    legend = {"·": "masked", "!": "stray"}
    marks = [f"{mark} is {words}" for mark, words in legend.items() if mark in labels.values()]
    return Grid(
        len(shown) + 1,
        len(offsets),
        labels,
        fills,
        title=f"offset from {name}",
        note="; ".join(["a number is a position in the tile", *marks]),
        row_names=["its elements", *(f"program {_name(a)}: {a.kind}" for a in shown)],
        column_names=offsets.tolist(),
        outlined=[cell for cell, label in labels.items() if label == "!"],
        whole=whole,
    )


def _programs(trace: Trace, name: str) -> Grid:
    accesses = _accesses_to(trace, name)
    argument = accesses[0].argument
    offsets = np.atleast_2d(np.tensordot(argument.strides, np.indices(argument.shape), 1))
    if offsets.ndim > 2:
        raise ValueError(f"{name} has {offsets.ndim} dimensions; at most 2 can be drawn")
    shown = offsets[:MOST_ROWS, :MOST_COLUMNS]
    labels: dict[tuple[int, int], object] = {}
    fills = {}
    for access in accesses:
        for i, j in np.argwhere(np.isin(shown, access.offsets[access.mask])).tolist():
            labels[i, j] = ",".join(map(str, access.program))
            fills[i, j] = category(_number(trace, access))
    rows, columns = shown.shape
    return Grid(
        rows,
        columns,
        labels,
        fills,
        title=f"which program {accesses[0].kind}s each element of {name}",
        row_names=range(rows),
        column_names=range(columns),
        whole=(offsets.shape[0], offsets.shape[1]),
    )
