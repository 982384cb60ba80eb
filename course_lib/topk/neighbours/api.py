"""`knn` and `explain_knn` as users call them, and the operator that `torch.compile` sees."""

from typing import Any

import torch
from torch import Tensor

from course_lib.topk.api import TopK, is_plain
from course_lib.topk.arguments import as_int
from course_lib.topk.dispatch import Explanation

from . import choice

METRICS = ("dot", "cosine", "l2")
DTYPES = (torch.float16, torch.bfloat16, torch.float32)

_library = torch.library.Library("course_lib", "FRAGMENT")
_library.define(
    "knn(Tensor queries, Tensor corpus, SymInt k, str metric) -> (Tensor, Tensor)",
    tags=(torch.Tag.pt2_compliant_tag,),
)
_library.impl("knn", choice.run, "CompositeExplicitAutograd")
knn_op = torch.ops.course_lib.knn.default
torch.library.register_fake(knn_op, choice.fake_run, lib=_library)


def check(queries: Any, corpus: Any, k: Any, metric: Any) -> int:
    """Refuse arguments that do not go together. Returns k as an int, which may yet be too large."""
    for name, x in (("queries", queries), ("corpus", corpus)):
        if not isinstance(x, Tensor):
            raise TypeError(f"knn(): argument '{name}' must be Tensor, not {type(x).__name__}")
        if x.layout != torch.strided or x.is_nested:
            raise NotImplementedError("knn takes dense tensors only, not sparse or nested ones")
        if x.ndim != 2:
            raise ValueError(f"{name} must have a row for each vector, not shape {tuple(x.shape)}")
        if x.dtype not in DTYPES:
            raise TypeError(f"{name} must be float16, bfloat16 or float32, not {x.dtype}")
    if queries.dtype != corpus.dtype:
        raise TypeError(f"the queries are {queries.dtype}, but the corpus is {corpus.dtype}")
    if queries.device != corpus.device:
        raise ValueError(f"the queries are on {queries.device}, but the corpus on {corpus.device}")
    if queries.shape[1] != corpus.shape[1]:
        widths = f"{queries.shape[1]} numbers, but a row of the corpus has {corpus.shape[1]}"
        raise ValueError(f"a query has {widths}")
    if not isinstance(metric, str) or metric not in METRICS:
        raise ValueError(f"metric must be one of {METRICS}, not {metric!r}")
    return as_int("k", k, "knn")


def knn(queries: Tensor, corpus: Tensor, k: int, *, metric: str = "dot") -> TopK:
    """For each of `queries` (Q, D), the k best rows of `corpus` (N, D): their scores and indices.

    `metric` is "dot", "cosine" or "l2", the squared distance. The best comes first, which for "l2"
    is the smallest, and the lowest index wins a tie. Scores are summed in fp32, and are not all
    stored unless they are few. They carry no gradient.

    >>> corpus = torch.tensor([[0.0, 0.0], [3.0, 4.0], [1.0, 0.0], [0.0, 1.0]])
    >>> values, indices = knn(torch.tensor([[1.0, 1.0]]), corpus, 3, metric="l2")
    >>> values, indices
    (tensor([[1., 1., 2.]]), tensor([[2, 3, 0]]))
    """
    k = check(queries, corpus, k, metric)
    if queries.requires_grad or corpus.requires_grad:
        queries, corpus = queries.detach(), corpus.detach()
    run = choice.run if is_plain(queries) and is_plain(corpus) else knn_op
    return TopK(run(queries, corpus, k, metric))


def explain_knn(queries: Tensor, corpus: Tensor, k: int, *, metric: str = "dot") -> Explanation:
    """Which path the same call to `knn` would take, and why not a faster one.

    >>> print(explain_knn(torch.zeros(4, 64), torch.zeros(1000, 64), 10))
    reference: blocks (4 x 1,000 scores at a time)
      not cute: the tensor is on cpu, not on a GPU
      not triton: the tensor is on cpu, not on a GPU
    """
    return choice.describe(queries, corpus, check(queries, corpus, k, metric), metric)
