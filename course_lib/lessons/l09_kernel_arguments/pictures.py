"""Pictures for lesson 09: a struct's bytes, a launch's parameters, and an index that wraps."""

import ctypes
from collections.abc import Mapping
from typing import Any

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import (
    BLUE,
    GREY,
    INK,
    PAPER,
    VERMILION,
    Picture,
    category,
)

WORD = 4


def _struct_grid(title: str, struct: Any) -> Grid:
    columns = min(ctypes.sizeof(struct) // WORD, 14)
    labels, fills = {}, {}
    for number, (name, kind) in enumerate(struct._fields_):
        field = getattr(struct, name)
        each = field.size
        if issubclass(kind, ctypes.Array):
            each, name = each // kind._length_, name.removesuffix("s")  # type: ignore[operator]
        for byte in range(0, field.size, WORD):
            cell = divmod((field.offset + byte) // WORD, columns)
            labels[cell], fills[cell] = "" if byte % each else name, category(number)
    cells = [divmod(word, columns) for word in range(ctypes.sizeof(struct) // WORD)]
    padding = [cell for cell in cells if cell not in fills]
    rows = cells[-1][0] + 1
    blank = {(i, j): PAPER for i in range(rows) for j in range(columns)}
    return Grid(
        rows,
        columns,
        labels | dict.fromkeys(padding, "pad"),
        blank | fills,
        title=f"{title}: {ctypes.sizeof(struct)} bytes",
        row_names=[i * columns * WORD for i in range(rows)] if rows > 1 else (),
        column_names=[j * WORD for j in range(columns)],
        outlined=padding,
    )


def structs(kinds: Mapping[str, Any]) -> Picture:
    """Where each field of some `ctypes.Structure` types lies, four bytes to a cell."""
    return picture_of(*(_struct_grid(title, struct) for title, struct in kinds.items()))


def parameters(sizes: Mapping[str, int], count: int, limit: int) -> Picture:
    """`count` descriptors of each size, end to end, against the limit on a launch's parameters."""
    words = ", ".join(f"{count} x {nbytes} bytes" for nbytes in sizes.values())
    picture = Picture(8, 0.7 + 0.55 * len(sizes), f"{words}, against {limit}", layout="constrained")
    axes = picture.subplots()
    for row, nbytes in enumerate(sizes.values()):
        starts = range(0, count * nbytes, nbytes)
        fills = [VERMILION if start + nbytes > limit else category(0) for start in starts]
        axes.barh(row, nbytes, 0.7, starts, color=fills, edgecolor=INK, linewidth=0.4)
        axes.text(count * nbytes + 40, row, f"{count * nbytes:,}", va="center", size=9)
    axes.axvline(limit, color=INK, linestyle="--")
    axes.set_yticks(range(len(sizes)), list(sizes))
    axes.set(xlim=(0, 1.1 * max(limit, count * max(sizes.values()))), xlabel="bytes of parameters")
    axes.set_xticks(range(0, limit + 1, limit // 4))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    return picture


def wrapping_offsets(rows: int, stride: int) -> Picture:
    """The offset of each row, worked out in 64 bits and in 32."""
    picture = Picture(6, 2.7, f"row * {stride:,} in 64 and 32 bits", layout="constrained")
    axes, sampled = picture.subplots(), range(0, rows, max(1, rows // 400))
    for kind, style in (
        (ctypes.c_int64, {"color": BLUE, "linewidth": 4, "label": "64-bit index"}),
        (ctypes.c_int32, {"color": VERMILION, "linestyle": "--", "label": "32-bit index"}),
    ):
        axes.plot(sampled, [kind(row * stride).value / 2**31 for row in sampled], **style)  # type: ignore[arg-type]
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_yticks([-1, 0, 1], ["$-2^{31}$", "0", "$2^{31}$"])
    axes.set(xlabel="row", ylabel="offset of the row")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return picture
