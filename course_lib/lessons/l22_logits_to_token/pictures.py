"""Lesson 22's pictures: what the filters keep, a draw, a nucleus under its bound, and windows."""

import textwrap
from collections.abc import Sequence

import torch
from torch import Tensor

from course_lib.examples import gpt2
from course_lib.lessons.shared.row_pictures import named_rows
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import BLUE, INK, PALE, SKY, VERMILION, Picture, category
from course_lib.topk import topk


def filters(logits: Tensor, temperature: float, top_k: int, top_p: float, min_p: float) -> Picture:
    """The ten best tokens of a row of GPT-2's, and their percentages after each step."""
    _, tokens = topk(logits, 10)
    ranked = logits.sort(descending=True).values
    steps = {"the model": ranked.softmax(0)}
    shares = steps[f"temperature {temperature}"] = (ranked / temperature).softmax(0)
    for name, keeps in [
        (f"top-k {top_k}", lambda shares: torch.arange(len(shares)) < top_k),
        (f"top-p {top_p}", lambda shares: shares.cumsum(0) - shares < top_p),
        (f"min-p {min_p}", lambda shares: shares >= min_p * shares[0]),
    ]:
        shares = shares * keeps(shares)
        shares = steps[name] = shares / shares.sum()
    rows = [
        (name, [f"{share:.0%}" if share else "" for share in [*shares[:10], shares[10:].sum()]])
        for name, shares in steps.items()
    ]
    fills = {(i, j): category(0) for i, (_, row) in enumerate(rows) for j, x in enumerate(row) if x}
    names = [word.strip() for word in gpt2.words(tokens)] + ["others"]
    title = "Each token's probability after each step; a blank one cannot be drawn"
    return picture_of(named_rows(rows, fills, column_names=names, title=title))


def draw(logits: Tensor, top_k: int, uniforms: Sequence[float]) -> Picture:
    """The k best tokens' probabilities end to end, and where some uniforms fall."""
    values, tokens = topk(logits, top_k)
    shares, words = values.softmax(0), [word.strip() for word in gpt2.words(tokens)]
    ends = shares.cumsum(0)
    drawn = ", ".join(f"{u} draws {words[int((ends <= u).sum())]}" for u in uniforms)
    picture = Picture(7, 1.4, f"{top_k} stretches that fill 0 to 1: {drawn}", layout="constrained")
    axes = picture.subplots()
    colours = [category(place) for place in range(top_k)]
    bars = axes.barh(0, shares, left=ends - shares, color=colours, edgecolor=INK)
    axes.bar_label(bars, words, label_type="center")
    for uniform in uniforms:
        arrow = {"arrowstyle": "->", "color": VERMILION}
        axes.annotate(f"u = {uniform}", (uniform, 0.4), (uniform, 1), ha="center", arrowprops=arrow)
    axes.set(xlim=(0, 1), ylim=(-0.4, 1.3), yticks=[], xlabel="running total of the probabilities")
    axes.spines[["top", "left", "right"]].set_visible(False)
    return picture


def in_a_warp(weights: Sequence[int], top_p: float, uniform: float) -> Picture:
    """The epilogue on a few lanes: a scan, and a count of votes for each of two targets."""
    running = torch.tensor(weights).cumsum(0)
    wanted = top_p * int(running[-1])
    last = int((running < wanted).sum())
    target = uniform * int(running[last])
    votes = [(running < wanted).int().tolist(), (running <= target).int().tolist()]
    rows = [
        ("weight", weights),
        ("running total", running.tolist()),
        (f"below {top_p} x {int(running[-1])}?", votes[0]),
        (f"at most {uniform} x {int(running[last])}?", votes[1]),
    ]
    fills = {(2 + i, j): category(i) for i in (0, 1) for j, vote in enumerate(votes[i]) if vote}
    drawn = sum(votes[1])
    title = f"{last} votes: lane {last} is the last kept. {drawn} votes: lane {drawn} is drawn"
    details = {"column_names": range(len(weights)), "outlined": [(2, last), (3, drawn)]}
    return picture_of(named_rows(rows, fills, title=title, **details))


def nuclei(logits: Tensor, prompts: Sequence[str], top_p: float) -> Picture:
    """Each row's probabilities by rank, with the end of its nucleus and the bound."""
    vocabulary = logits.shape[1]
    shares, least = logits.softmax(1).sort(descending=True).values, (1 - top_p) / vocabulary
    sizes = (shares.cumsum(1) - shares < top_p).sum(1).tolist()
    survivors = (shares >= least).sum(1).tolist()
    words = f"nuclei of {sizes} tokens, within {survivors} that reach the bound, of {vocabulary:,}"
    picture = Picture(8, 2.9, words, layout="constrained")
    panels = picture.subplots(1, len(logits), sharey=True)
    ranks = torch.logspace(0, 1, 200, base=vocabulary).long().clamp(1, vocabulary).unique()
    for axes, row, size, count, prompt in zip(
        panels, shares, sizes, survivors, prompts, strict=True
    ):
        for end, colour in [(vocabulary, PALE), (count, SKY), (size, BLUE)]:
            shown = ranks[ranks <= end]
            axes.fill_between(shown, row[shown - 1], 1e-9, color=colour, linewidth=0)
        axes.axhline(least, color=VERMILION, linewidth=1)
        axes.set(xscale="log", yscale="log", ylim=(1e-9, 100), xlim=(1, vocabulary), xlabel="rank")
        axes.set_yticks([1e-8, 1e-6, 1e-4, 1e-2, 1])
        axes.set_title(textwrap.fill(f'"{prompt}"', 26), fontsize=9)
        counts = f"nucleus: {size:,}\nreach the bound: {count:,}"
        axes.text(0.97, 0.97, counts, transform=axes.transAxes, ha="right", va="top", fontsize=9)
        axes.minorticks_off()
    panels[0].set_ylabel("probability")
    return picture


def windows(scores: Tensor, starts: Tensor, lengths: Tensor, indices: Tensor) -> Picture:
    """A matrix with each row's window coloured, and its winners outlined."""
    rows, n = scores.shape
    first, cells = starts.tolist(), [(r, j) for r in range(rows) for j in range(n)]
    grid = Grid(
        rows,
        n,
        labels={cell: f"{scores[cell]:g}" for cell in cells},
        fills={(r, j): category(r) for r, j in cells if 0 <= j - first[r] < lengths[r]},
        outlined=[(r, first[r] + i) for r in range(rows) for i in indices[r].tolist() if i >= 0],
        row_names=[f"indices {found}" for found in indices.tolist()],
        column_names=range(n),
        title="Each row's window, and its winners. Indices count from the window's start",
    )
    return picture_of(grid)
