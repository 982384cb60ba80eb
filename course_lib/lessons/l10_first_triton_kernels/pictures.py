"""Lesson 10's pictures: values found in memory, a running sum, bilinear weights and mipmaps."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from course_lib.examples.mipmap import by_grid_sample
from course_lib.layout import WARP_SIZE
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import INK, PAPER, VERMILION, Picture, category, shade
from course_lib.teaching.triton_checks import Trace


def found_in_memory(base: Tensor, selections: Mapping[str, Tensor]) -> Picture:
    """The memory of `base`, whose values all differ, and where each selection's values lie."""
    memory = base.flatten().tolist()
    labels = {(0, j): f"{value:g}" for j, value in enumerate(memory)}
    fills = {(i + 1, j): PAPER for i in range(len(selections)) for j in range(len(memory))}
    for i, selection in enumerate(selections.values(), start=1):
        for value in selection.tolist():
            cell = i, memory.index(value)
            labels[cell], fills[cell] = f"{value:g}", category(i - 1)
    names = ["memory", *selections]
    offsets = range(len(memory))
    grid = Grid(len(names), len(memory), labels, fills, "offset", "", names, offsets)
    return picture_of(grid)


def holders(trace: Trace, name: str) -> Picture:
    """For each launch of one program, which lane of which warp loaded each element of `name`."""
    grids = []
    for launch in trace.launches:
        threads = {}
        for load in (traffic for traffic in launch.traffic if traffic.buffer == name):
            for first, thread in zip(load.element.tolist(), load.thread.tolist(), strict=True):
                for element in range(first, first + load.size // load.itemsize):
                    threads[divmod(element, WARP_SIZE)] = thread
        lanes = {cell: thread % WARP_SIZE for cell, thread in threads.items()}
        warps = {cell: category(thread // WARP_SIZE) for cell, thread in threads.items()}
        rows, count = len(threads) // WARP_SIZE, launch.dispatch.metadata.num_warps
        each = len(threads) // (count * WARP_SIZE)
        title = f"num_warps={count}: {count * WARP_SIZE} threads, {each} of the elements for each"
        starts = [f"from {row * WARP_SIZE}" for row in range(rows)]
        grids.append(Grid(rows, WARP_SIZE, lanes, warps, title, "", starts))
    grids[-1].note = "a colour is a warp; a number is the lane that loads the element"
    return picture_of(*grids)


def running_sums(row: Tensor, trace: Trace) -> Picture:
    """What each turn of a traced loop loaded from `row`, beside each position's sum so far."""
    loads = [access for access in trace.of_kind("load") if access.program == (0,)]
    loaded, sums = {}, {}
    width = loads[0].mask.size
    totals = [0.0] * width
    for turn, access in enumerate(loads):
        for position, (offset, on) in enumerate(zip(access.offsets, access.mask, strict=True)):
            totals[position] += float(row[offset]) if on else 0
            loaded[turn, position] = f"{row[offset]:g}" if on else "other"
            sums[turn, position] = f"{totals[position]:g}"
    turns = [f"start = {turn * width}" for turn in range(len(loads))]
    names = [str(position) for position in range(width)]
    real = {cell: category(0) for cell, label in loaded.items() if label != "other"}
    last = {(len(loads) - 1, position): category(1) for position in range(width)}
    total = f"tl.sum of the last line: {sum(totals):g}"
    return picture_of(
        [
            Grid(len(loads), width, loaded, real, "values", "", turns, names),
            Grid(len(loads), width, sums, last, "sums, after each turn", total, (), names),
        ]
    )


def bilinear_weights(height: int, width: int, u: float, v: float) -> Picture:
    """How much each pixel of an image contributes to the sample at (u, v)."""
    picture = Picture(4.6, 3.3, f"the weight of each pixel in the sample at ({u}, {v})")
    axes = picture.subplots()
    point = torch.tensor([[u, v, 0.0]])
    for number, image in enumerate(torch.eye(height * width).view(-1, height, width)):
        i, j = divmod(number, width)
        weight = float(by_grid_sample([image], point))
        corners = [j / width, (j + 1) / width], i / height, (i + 1) / height
        axes.fill_between(*corners, facecolor=shade(weight * 1.8), edgecolor=PAPER, linewidth=2)
        centre = (j + 0.5) / width, (i + 0.5) / height
        axes.plot(*centre, ".", color=INK)
        if weight > 1e-6:
            side = -14 if centre[1] > v else 7
            axes.annotate(
                f"{weight:.2f}", centre, (0, side), textcoords="offset points", ha="center"
            )
    axes.plot(u, v, "X", color=VERMILION, markersize=10)
    axes.set(xlim=(0, 1), ylim=(1, 0), xlabel="u", ylabel="v")
    axes.set_xticks([j / width for j in range(width + 1)])
    axes.set_title("pixel centres (dots), the point (cross), and the weights", size=10, loc="left")
    return picture


def images(titled: Mapping[str, Tensor], width: float = 8) -> Picture:
    """Grey images with values from 0 to 1, side by side and equally wide."""
    first = next(iter(titled.values()))
    height = width / len(titled) * first.shape[0] / first.shape[1] + 0.3
    picture = Picture(width, height, "; ".join(titled), layout="constrained")
    panels: Sequence = picture.subplots(1, len(titled), squeeze=False)[0]
    for axes, (title, image) in zip(panels, titled.items(), strict=True):
        axes.imshow(image.cpu(), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        axes.set(xticks=[], yticks=[])
        axes.set_title(title, size=9)
    return picture


def floor_points(height: int, width: int, pixels: int) -> Tensor:
    """For each pixel of a view along a floor, the (u, v, level) that it sees.

    The floor's texture is `pixels` wide and repeats. The level is the one whose pixels are as large
    as the patch of floor behind one pixel of the view.
    """
    down, across = torch.meshgrid(
        torch.linspace(0.06, 1, height), torch.linspace(-1, 1, width), indexing="ij"
    )
    u, v = 0.6 * across / down, 0.8 / down
    patch = (0.6 * 2 / width / down * 0.8 * 0.94 / height / down**2).sqrt() * pixels
    return torch.stack([u % 1, v % 1, patch.log2() + 0.5], dim=-1).flatten(0, 1)
