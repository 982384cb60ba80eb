"""Lesson 11's pictures: tensors, their storages and the bytes behind them; calls inside calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from torch import Tensor

from course_lib.interop import any_cow, const_address
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import GREY, INK, PALE, PAPER, Picture, category


@dataclass
class Moment:
    """Who pointed at what. Each link is a tensor's name, its storage and that storage's memory."""

    title: str
    links: list[tuple[str, int, int]]
    storages: list[str]
    memories: list[str]


def moment(title: str, **tensors: Tensor) -> Moment:
    """Note how some small tensors share memory right now, to be drawn later."""
    storages: dict[int, str] = {}
    memories: dict[int, str] = {}
    links = []
    for name, tensor in tensors.items():
        storage = tensor.untyped_storage()
        whole = tensor.as_strided((storage.nbytes() // tensor.itemsize,), (1,), 0)
        address = const_address(whole)
        storages[id(storage)] = "copy-on-write" if any_cow(tensor) else "plain"
        memories[address] = "  ".join(f"{value:g}" for value in whole.clone().tolist())
        links.append((name, list(storages).index(id(storage)), list(memories).index(address)))
    return Moment(title, links, list(storages.values()), list(memories.values()))


def sharing(*moments: Moment) -> Picture:
    """Each moment as three columns of boxes: tensors, storages and memory."""
    rows = max(len(shown.links) for shown in moments)
    words = "; ".join(f"{m.title}: memory holds {' and '.join(m.memories)}" for m in moments)
    picture = Picture(4.7 * len(moments), 0.5 * rows + 0.7, words, layout="constrained")
    for axes, shown in zip(
        picture.subplots(1, len(moments), squeeze=False)[0], moments, strict=True
    ):
        axes.set(xlim=(-0.45, 2.55), ylim=(rows - 0.5, -0.95))
        axes.set_axis_off()
        axes.set_title(shown.title, size=10, loc="left")
        names = [name for name, _, _ in shown.links]
        columns = {"tensor": names, "storage": shown.storages, "memory": shown.memories}
        # A storage or a memory stands level with the first tensor that leads to it.
        _, storages, memories = zip(*shown.links, strict=True)
        levels: list[Sequence[int]] = [range(len(names)), storages, memories]
        for x, (heading, labels) in enumerate(columns.items()):
            axes.text(x, -0.7, heading, ha="center", va="center", size=8, color=GREY)
            for number, label in enumerate(labels):
                y = levels[x].index(number)
                fill = category(number) if heading == "memory" else PALE
                box = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": GREY}
                axes.text(x, y, label, ha="center", va="center", size=9, bbox=box)
        for y, (_, storage, memory) in enumerate(shown.links):
            _link(axes, 0, y, storages.index(storage))
            _link(axes, 1, storages.index(storage), memories.index(memory))
    return picture


def _link(axes: Axes, column: int, start: int, end: int) -> None:
    xs = [column, column + 0.38, column + 0.62, column + 1]
    axes.plot(xs, [start, start, end, end], color=INK, linewidth=1, zorder=1)


def nested_calls(entries: Sequence[tuple[int, str]]) -> Picture:
    """A line for each entry to `__torch_function__`, indented by how many were already running."""
    depth = max(level for level, _ in entries) + 1
    fills = {(i, j): PAPER for i in range(len(entries)) for j in range(depth)}
    for i, (level, _) in enumerate(entries):
        fills |= {(i, j): PALE for j in range(level)} | {(i, level): category(min(level, 1))}
    labels = {(i, level): name for i, (level, name) in enumerate(entries)}
    title = "entries to __torch_function__, in order"
    depths = [f"depth {level}" for level in range(depth)]
    return picture_of(Grid(len(entries), depth, labels, fills, title, column_names=depths))
