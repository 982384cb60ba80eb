"""Lesson 12's pictures: who was picked, the bits of a float, and keys against values."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, GREY, PAPER, VERMILION, Picture, category
from course_lib.topk.keys import bits_of, ordered_keys


def _spelled(values: Tensor) -> list[str]:
    """Each value in a few characters, with the sign of a NaN or a zero kept."""
    pairs = zip(values.abs().tolist(), (bits_of(values) < 0).tolist(), strict=True)
    return [f"{'-' * negative}{size:g}" for size, negative in pairs]


def picks(cases: Mapping[str, tuple[Tensor, Mapping[str, Sequence[int]]]]) -> Picture:
    """For each titled row of scores, the place that each method gave to each score."""
    grids = []
    for title, (scores, methods) in cases.items():
        labels = {(0, j): text for j, text in enumerate(_spelled(scores))}
        fills = {(i + 1, j): PAPER for i in range(len(methods)) for j in range(len(scores))}
        for i, chosen in enumerate(methods.values(), start=1):
            for j in set(chosen):
                labels[i, j] = " ".join(f"#{p + 1}" for p, pick in enumerate(chosen) if pick == j)
                fills[i, j] = category(len(methods) - i)
        names, columns = ["score", *methods], range(len(scores))
        grids.append(Grid(len(names), len(scores), labels, fills, title, "", names, columns))
    return picture_of(grids)


def in_order(values: Tensor) -> Picture:
    """Values in the contract's order, with those that tie stacked in one column."""
    ranks = ordered_keys(values).unique(return_inverse=True)[1].tolist()
    labels = {(ranks[:i].count(ranks[i]), ranks[i]): t for i, t in enumerate(_spelled(values))}
    rows, columns = max(i for i, _ in labels) + 1, max(ranks) + 1
    fills = {(i, j): PAPER for i in range(rows) for j in range(columns)}
    fills |= {(i, j): category(ranks.count(j) > 1) for i, j in labels}
    note = "values in one column tie"
    return picture_of(Grid(rows, columns, labels, fills, "from least to greatest", note))


def at_threshold(scores: Sequence[float], k: int) -> Picture:
    """Which scores are above the k-th largest, and which tie with it."""
    threshold = sorted(scores, reverse=True)[k - 1]
    labels: dict[tuple[int, int], object] = {(0, j): score for j, score in enumerate(scores)}
    fills = {(i, j): PAPER for i in (1, 2) for j in range(len(scores))}
    for j, score in enumerate(scores):
        if score >= threshold:
            cell = 1 + (score == threshold), j
            labels[cell], fills[cell] = score, category(cell[0] - 1)
    title, names = f"k = {k}: the threshold is {threshold}", ["score", "above", "tied"]
    return picture_of(Grid(3, len(scores), labels, fills, title, "", names, range(len(scores))))


def bit_fields(values: Tensor) -> Picture:
    """The sign, exponent and mantissa of some float16 values, and their bits as an integer."""
    integers = bits_of(values).tolist()
    labels = {(i, j): bits >> (15 - j) & 1 for i, bits in enumerate(integers) for j in range(16)}
    fills = {(i, j): category(1 if j == 0 else 2 if j < 6 else 0) for i, j in labels}
    heading = "sign (bit 15), exponent (14 to 10), mantissa (9 to 0)"
    rows, numbers = len(values), {(i, 0): f"{bits:,}" for i, bits in enumerate(integers)}
    return picture_of(
        [
            Grid(rows, 16, labels, fills, heading, "", _spelled(values), range(15, -1, -1)),
            Grid(rows, 1, numbers, title="as an int16", column_names=[""]),
        ]
    )


def keys_against_values(values: Tensor, keys: Mapping[str, Tensor]) -> Picture:
    """Each kind of key against the values, which are set out in the contract's order."""
    order = ordered_keys(values).argsort(stable=True)
    ranks = ordered_keys(values)[order]
    picture = Picture(9, 2.9, f"{' and '.join(keys)}, against the values", layout="constrained")
    panels = picture.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for axes, (title, column) in zip(panels, keys.items(), strict=True):
        column = column.cpu()[order].long()
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.plot(column, color=GREY, linewidth=0.7, zorder=0)
        axes.plot(column, "o", color=BLUE, markersize=5)
        for i in torch.nonzero(column.diff().sign() != ranks.long().diff().sign())[:, 0].tolist():
            axes.plot([i, i + 1], column[i : i + 2], color=VERMILION, linewidth=2, zorder=1)
        axes.set_xticks(range(len(values)), _spelled(values[order]), size=8)
        axes.set_title(title, size=10, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    return picture


def packed_halves(scores: Tensor, packed: Tensor) -> Picture:
    """Each score's packed integer as its two halves, and the place that this gives it."""
    places = packed.argsort(descending=True).argsort().tolist()
    labels: dict[tuple[int, int], object] = {}
    for i, (text, word) in enumerate(zip(_spelled(scores), packed.tolist(), strict=True)):
        halves = [f"{word >> shift & 0xFFFFFFFF:08X}" for shift in (32, 0)]
        labels |= {(i, j): cell for j, cell in enumerate([text, *halves, f"#{places[i] + 1}"])}
    fills = {(i, j): category(j - 1) for i, j in labels if j in (1, 2)}
    names = [f"index {i}" for i in range(len(scores))]
    columns = ["score", "high half", "low half", "place"]
    title = "one int64 for each score, in hexadecimal"
    return picture_of(Grid(len(scores), 4, labels, fills, title, "", names, columns))
