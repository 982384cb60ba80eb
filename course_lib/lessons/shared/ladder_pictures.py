"""What the pictures of lessons 16, 17 and 26 share: strips, plots, and a ladder's times."""

from collections.abc import Mapping, Sequence
from typing import Any

from course_lib.lessons.shared.ladder import FLOOR, LIBRARY
from course_lib.teaching.drawing.grid import Grid
from course_lib.teaching.drawing.style import (
    GREEN,
    INK,
    SKY,
    Picture,
    category,
    tint,
)

KEPT, CHOSEN = category(0), category(1)


def plot(width: float, height: float, words: str) -> tuple[Picture, Any]:
    """A picture with one pair of axes, in the course's plain style."""
    picture = Picture(width, height, words, layout="constrained")
    axes = picture.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return picture, axes


def strip(title: str, labels: Sequence[object], fills: Mapping[int, str], **more: Any) -> Grid:
    """A table of one row."""
    cells = {(0, i): label for i, label in enumerate(labels)}
    return Grid(1, len(labels), cells, {(0, i): f for i, f in fills.items()}, title, **more)


def _notes(times: Mapping[str, float], names: Sequence[str]) -> dict[str, str]:
    """Each rung's time, and its share of the floor's speed. One that was not timed is left out."""
    shares = {name: times[FLOOR] / times[name] for name in names or times if name in times}
    return {
        name: f"{times[name]:,.1f} µs: {share:.{1 if share < 0.1 else 0}%}"
        for name, share in shares.items()
        if name != FLOOR
    }


def source_of(times: Mapping[str, float]) -> str:
    stored = getattr(times, "stored", False)
    return "stored times of the course's own kernels" if stored else "measured on this machine"


def print_rungs(times: Mapping[str, float], *names: str) -> None:
    """`rungs`, in words."""
    for name, note in _notes(times, names).items():
        print(f"{name:>16}  {note} of the floor's speed")
    print(f"({source_of(times)})")


def rungs(times: Mapping[str, float], *names: str) -> Picture | None:
    """The times of these rungs, or of all, each with its share of the floor's speed."""
    if not (notes := _notes(times, names)):
        return None
    shown, floor = {name: times[name] for name in notes}, times[FLOOR]
    words = "; ".join(f"{name} {note}" for name, note in notes.items())
    picture, axes = plot(6.2, 0.3 * len(shown) + 0.65, f"{words} of the floor's speed")
    colours = [tint(GREEN, 0.7) if name == LIBRARY else SKY for name in shown]
    bars = axes.barh(list(shown), list(shown.values()), color=colours)
    axes.bar_label(bars, list(notes.values()), padding=4)
    axes.axvline(floor, color=INK, linewidth=1, linestyle=":")
    axes.set(xlim=(0, 1.4 * max(shown.values())), ylim=(len(shown) - 0.4, -0.6))
    axes.set_xticks([floor], [f"the floor, {floor:.1f} µs: 100%"])
    axes.set_title(source_of(times), loc="right", fontsize="small")
    axes.spines["bottom"].set_visible(False)
    return picture
