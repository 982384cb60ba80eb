"""Pictures for lesson 19."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from course_lib.examples import gpt2
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, GREY, ORANGE, SKY, Picture, category, tint
from course_lib.topk import topk


def stretches(answers: Mapping[str, Sequence[Tensor]], draw: float) -> Picture:
    """Each `(values, tokens)` as probabilities laid end to end, and where a draw falls."""
    picture = Picture(8, 0.8 * len(answers) + 0.5, "the tokens' stretches, and the draw")
    axes, colours = picture.subplots(), dict[int, str]()
    for row, (values, tokens) in enumerate(answers.values()):
        widths = values.double().softmax(0)
        starts = (widths.cumsum(0) - widths).tolist()
        fills = [colours.setdefault(token, category(len(colours))) for token in tokens.tolist()]
        axes.barh(row, widths.tolist(), left=starts, color=fills, edgecolor="white", height=0.9)
        for start, width, word in zip(starts, widths.tolist(), gpt2.words(tokens), strict=True):
            if width > 0.02:
                turned = 90 * (width < 0.012 * len(word))
                axes.text(
                    start + width / 2, row, word, ha="center", va="center", rotation=turned, size=9
                )
    axes.axvline(draw, color="black", linestyle=":")
    axes.set_title(f"draw = {draw}", x=draw, size=10)
    axes.set(xlim=(0, 1), yticks=range(len(answers)), yticklabels=list(answers))
    axes.invert_yaxis()
    axes.spines[["top", "right", "left"]].set_visible(False)
    return picture


def two_launches(scores: Sequence[int], k: int, group: int) -> Picture:
    """The capstone's Triton plan on one short row, whose groups are all full."""
    table = torch.tensor(scores).view(-1, group)
    chosen = topk(table.amax(1), k).indices
    index = (chosen[:, None] * group + torch.arange(group)).flatten()
    winners = topk(table.flatten(), k).indices
    colour = {number: category(place) for place, number in enumerate(chosen.tolist())}

    def strip(title: str, values: Tensor, names: Tensor, per_group: int) -> Grid:
        numbers = names.tolist()
        return Grid(
            1,
            len(numbers),
            labels={(0, j): value for j, value in enumerate(values.tolist())},
            fills={
                (0, j): colour[i // per_group]
                for j, i in enumerate(numbers)
                if i // per_group in colour
            },
            title=title,
            column_names=numbers,
            column_rules=[per_group] if len(numbers) > k and per_group > 1 else (),
        )

    row = table.flatten()
    return picture_of(
        [
            strip("the row, under its indices", row, torch.arange(len(row)), group),
            strip("launch 1: the maxima", table.amax(1), torch.arange(len(table)), 1),
            strip(f"launch 2: the best {k} groups, read again", row[index], index, group),
            strip("the winners", row[winners], winners, group),
        ]
    )


def races(times: Mapping[str, float]) -> Picture | None:
    """A panel for each shape, from times whose labels are "shape: contender"."""
    panels: dict[str, dict[str, float]] = {}
    for label, time in times.items():
        shape, _, contender = label.rpartition(": ")
        panels.setdefault(shape, {})[contender] = time
    if not panels:
        return None
    words = "; ".join(f"{label} {time:,.1f} µs" for label, time in times.items())
    picture = Picture(6.5, 1.35 * len(panels), words, layout="constrained")
    for number, (shape, bars) in enumerate(panels.items(), start=1):
        axes = picture.add_subplot(len(panels), 1, number)
        colours = [tint(GREY), SKY, BLUE, ORANGE][: len(bars)]
        drawn = axes.barh(list(bars), list(bars.values()), color=colours)
        axes.bar_label(drawn, [f"{time:,.1f} µs" for time in bars.values()], padding=4)
        axes.set_title(shape, loc="left", size=10, weight="bold")
        axes.set(xticks=[], xlim=(0, 1.2 * max(bars.values())))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return picture


def expert_loads(loads: Mapping[str, Tensor]) -> Picture:
    """How many tokens each expert was sent, in a panel for each case."""
    picture = Picture(7.5, 1.7, "tokens sent to each expert")
    panels = picture.subplots(1, len(loads), sharey=True, squeeze=False)[0]
    for axes, (title, load) in zip(panels, loads.items(), strict=True):
        axes.bar(range(len(load)), load.tolist(), color=SKY)
        axes.axhline(float(load.float().mean()), color="black", linestyle=":")
        axes.set_title(title, size=10)
        axes.set(xlabel="expert", xticks=range(0, len(load), 4))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("tokens")
    return picture


def shards(scores: Sequence[int], lengths: Sequence[int], k: int) -> Picture:
    """Each shard under its own indices, with what it sends coloured and the winners outlined."""
    row, grids, start = torch.tensor(scores), [], 0
    winners = topk(row, k).indices.tolist()
    for number, shard in enumerate(row.split(list(lengths))):
        sent = topk(shard, min(k, len(shard))).indices.tolist()
        grids.append(
            Grid(
                1,
                len(shard),
                labels={(0, j): score for j, score in enumerate(shard.tolist())},
                fills={(0, j): category(0) for j in sent},
                outlined=[(0, j) for j in sent if start + j in winners],
                title=f"shard {number}",
                column_names=range(len(shard)),
            )
        )
        start += len(shard)
    return picture_of(grids)


def loose_ends(address: int, n: int, itemsize: int) -> Picture:
    """A row at this byte address, cut into the aligned vectors and the scores at its two ends."""
    per_vector, start = 16 // itemsize, min(-address % 16 // itemsize, n)
    end = start + (n - start) // per_vector * per_vector
    return picture_of(
        Grid(
            1,
            n,
            {(0, j): address + j * itemsize for j in range(n)},
            {(0, j): category((j - start) // per_vector % 2) for j in range(start, end)},
            title=f"byte addresses. Vectors cover columns {start} to {end - 1}; the rest are loose",
            column_names=range(n),
        )
    )


def second_look(scores: Sequence[int], k: int, threads: int, vector: int) -> Picture:
    """The CuTe plan on one short row. A group is one thread's vector of one tile."""
    table = torch.tensor(scores).view(-1, threads, vector)
    maxima = table.amax(2)
    bound = int(maxima.amax(0).topk(k).values[-1])
    chosen = (maxima >= bound).flatten().repeat_interleave(vector).tolist()

    def row(title: str, fills: Mapping[int, str], shown: Sequence[bool]) -> Grid:
        labels = {(0, j): score for j, score in enumerate(scores) if shown[j]}
        cells = {(0, j): fill for j, fill in fills.items()}
        return Grid(1, len(scores), labels, cells, title=title, column_rules=[vector])

    owners = {j: category(j // vector % threads) for j in range(len(scores))}
    best = (table == maxima[..., None]).flatten().tolist()
    kept = [score >= bound for score in scores]
    return picture_of(
        row("load: a colour for each thread", owners, [True] * len(scores)),
        row(f"bound: the threads' bests are {maxima.amax(0).tolist()}, so {bound}", owners, best),
        row(
            "filter: only these groups are read again",
            {j: owners[j] for j in owners if chosen[j]},
            chosen,
        ),
        row("finish: the survivors are ranked", {j: owners[j] for j in owners if kept[j]}, kept),
    )
