"""The steps around the two kernels, in torch."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from course_lib.layout import Layout
from course_lib.topk import topk


def best_of_lists(
    scores: Tensor, rows: Tensor, counts: Tensor, k: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each list's k best scores and their rows, and whether the list proves them the best.

    The lowest row wins a tie. A list that proves nothing may give any scores and rows.
    """
    capacity = scores.shape[1]
    unused = torch.arange(capacity, device=scores.device) >= counts[:, None]
    scores = scores.masked_fill(unused, -torch.inf)
    rows, slots = rows.masked_fill(unused, 2**31 - 1).sort(dim=1)
    scores = scores.gather(1, slots)
    values, places = topk(scores, k)
    proved = (counts >= k) & (counts <= capacity)
    return values, rows.gather(1, places), proved


class Steps(NamedTuple):
    """The parts of a search. The first two launch a kernel on torch tensors."""

    maxima: Callable[..., object]
    filter: Callable[..., object]
    finish: Callable[..., tuple[Tensor, Tensor, Tensor]] = best_of_lists


def search(
    steps: Steps, queries: Tensor, corpus: Tensor, k: int, strips: Layout, capacity: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Bound, filter, finish."""
    (q, d), (places, tiles), (down, across) = queries.shape, strips.shape, strips.stride
    sample = corpus.as_strided((tiles, places, d), (across * d, down * d, 1)).reshape(-1, d)
    maxima = torch.empty(q, 4 * tiles, device=corpus.device)
    steps.maxima(queries, sample, maxima)
    bounds = topk(maxima, k).values[:, -1].contiguous()

    scores = torch.zeros(q, capacity, device=corpus.device)
    rows = torch.zeros_like(scores, dtype=torch.int32)
    counts = rows.new_zeros(q)
    steps.filter(queries, corpus, bounds, scores, rows, counts)

    return steps.finish(scores, rows, counts, k)
