"""The contenders. Each is set up for a corpus, and gives a function from queries to indices."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from benchmarks.knn.corpora import Case
from course_lib.topk import knn

Search = Callable[[Tensor], Tensor]

MOST_SCORES = 1 << 30  # that torch stores at a time: 4 GB


def ours(case: Case, corpus: Tensor) -> Search:
    return lambda queries: knn(queries, corpus, case.k, metric=case.metric).indices


def with_torch(case: Case, corpus: Tensor) -> Search:
    """fp32 scores from cuBLAS, then `torch.topk`. The corpus's norms are worked out beforehand."""
    squares = None if case.metric == "dot" else corpus.float().square().sum(1)
    term = squares if squares is None else -squares / 2 if case.metric == "l2" else squares.rsqrt()
    wide: dict[str, Any] = {"out_dtype": torch.float32} if corpus.itemsize == 2 else {}

    def block(queries: Tensor) -> Tensor:
        scores = torch.mm(queries, corpus.T, **wide)
        if term is not None:
            scores.add_(term) if case.metric == "l2" else scores.mul_(term)
        return scores.topk(case.k).indices

    height = MOST_SCORES // len(corpus)
    return block if case.q <= height else lambda x: torch.cat([*map(block, x.split(height))])


def with_flashlib(case: Case, corpus: Tensor) -> Search | None:
    """Its Triton kernel, for the race. For k = 1,000 that gave no answer in 30 s."""
    if case.group != "race" or case.k > 256:
        return None
    from flashlib.primitives.knn import flash_knn

    return lambda x: flash_knn(x, corpus, case.k, backend="triton", return_distances=False)


def installed() -> dict[str, Callable[[Case, Tensor], Search | None]]:
    return {"torch": with_torch} | ({"flashlib": with_flashlib} if find_spec("flashlib") else {})
