"""What lesson 25 times on a GPU: 4,096 queries in a million rows of 128, for the best 10."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from course_lib.examples.nearest.samples import sample_strips
from course_lib.examples.nearest.search import Steps, search
from course_lib.teaching import stopwatch
from course_lib.teaching.cute_checks import on_gpu
from course_lib.topk import knn, topk

Q, N, D, K = 4096, 1_000_000, 128, 10
SPACING, CAPACITY = 25, 1024
AT_A_TIME = 512  # queries whose scores are stored together: 2 GB, which most cards can spare


def _vectors() -> tuple[Tensor, Tensor]:
    torch.manual_seed(0)
    queries, corpus = (torch.randn(rows, D, device="cuda").bfloat16() for rows in (Q, N))
    return queries, corpus


def _milliseconds(call: Callable[[Tensor], Any], queries: Tensor) -> float:
    return stopwatch.graph_us(call, [queries], budget_ms=10) / 1000


def storing_the_scores() -> dict[str, float]:
    """cuBLAS writes fp32 scores, and a top-k reads them."""
    queries, corpus = _vectors()

    def through(select: Callable[..., Any]) -> float:
        def call(x: Tensor) -> None:
            for part in x.split(AT_A_TIME):
                select(torch.mm(part, corpus.T, out_dtype=torch.float32), K)

        return _milliseconds(call, queries)

    return {
        "scores, then torch.topk": through(torch.topk),
        "scores, then our topk": through(topk),
        "scores alone": through(lambda *_: None),
    }


def _compiled_at_first_call(launcher: Any) -> Callable[..., None]:
    compiled: list[Callable[..., None]] = []

    def launch(*tensors: Tensor) -> None:
        compiled[:] = compiled or [on_gpu(launcher, *tensors)]
        compiled[0](*tensors)

    return launch


def searching(kernels: Mapping[str, tuple[Any, Any]]) -> dict[str, float]:
    """The whole search with each pair of launchers, for maxima and survivors; and the library's."""
    (queries, corpus), strips = _vectors(), sample_strips(N, SPACING)

    def with_steps(steps: Steps) -> float:
        _, rows, proved = search(steps, queries, corpus, K, strips, CAPACITY)
        agree = (rows == knn(queries, corpus, K).indices).float().mean()
        assert proved.all() and agree > 0.999, "this search gives a wrong answer"
        return _milliseconds(lambda x: search(steps, x, corpus, K, strips, CAPACITY), queries)

    times = {
        name: with_steps(Steps(_compiled_at_first_call(maxima), _compiled_at_first_call(filter)))
        for name, (maxima, filter) in kernels.items()
    }
    return times | {"the library's knn": _milliseconds(lambda x: knn(x, corpus, K), queries)}
