"""The plain path, for any device and input: torch's product and `topk`, a block of rows at a time.

On a CPU this is the reference. There it sums in fp64, and rounds each sum to fp32 once.
"""

import functools

import torch
from torch import Tensor

from course_lib.topk.api import topk
from course_lib.topk.integers import ceil_div

from .plan import allowance
from .variant import SMALLEST_NORM

LEAST_WORKSPACE = 4 << 20  # bytes: smaller blocks would spend their time on launches


@functools.cache
def gives_fp32_sums(gpu: int) -> bool:
    """Whether `torch.mm` takes 16-bit inputs with an fp32 result on this card."""
    return torch.cuda.get_device_capability(gpu) >= (8, 0) and not torch.version.hip


def product_dtype(x: Tensor) -> torch.dtype:
    """The type in which torch multiplies such rows with no less care than fp32, as it is set up."""
    if x.is_cpu:
        return torch.float64
    if not x.is_cuda:
        return torch.float32
    settings = torch.backends.cuda.matmul
    if x.dtype == torch.float32:  # the setting is the whole process's, so it is not ours to change
        return torch.float64 if settings.fp32_precision == "tf32" else torch.float32
    narrow = x.dtype == torch.float16 and settings.allow_fp16_accumulation
    return x.dtype if gives_fp32_sums(x.get_device()) and not narrow else torch.float32


def terms_of(rows: Tensor, metric: str) -> Tensor:
    """What each row's norm brings to its scores."""
    copy = rows.to(torch.promote_types(rows.dtype, torch.float32), copy=True)
    squares = copy.square_().sum(1).float()
    if metric == "l2":
        return squares
    norms = squares.to(copy.dtype).sqrt_().float()  # torch's fp32 root is inexact on some CPUs
    return norms.clamp_(min=SMALLEST_NORM).reciprocal_()


def scores_of(queries: Tensor, query_terms: Tensor | None, rows: Tensor, metric: str) -> Tensor:
    """Every query's fp32 score for every row, by the same steps as in `kernels/metrics.py`."""
    if queries.itemsize == 2:
        x = torch.mm(queries, rows.T, out_dtype=torch.float32)
    else:
        x = torch.mm(queries, rows.T).float()
    if query_terms is None:
        return x
    if metric == "cosine":
        return x.mul_(terms_of(rows, metric)).mul_(query_terms)
    return torch.add(terms_of(rows, metric), x, alpha=-2, out=x).add_(query_terms).clamp_(min=0)


def block_shape(queries: Tensor, corpus: Tensor, k: int, metric: str) -> tuple[int, int]:
    """How many queries and corpus rows to take at a time, for their copies and scores to fit."""
    (q, d), n, dtype = queries.shape, corpus.shape[0], product_dtype(corpus)
    workspace = max(allowance(q, k, corpus.nbytes), LEAST_WORKSPACE)
    copies = (dtype != corpus.dtype or not corpus.is_contiguous()) + (metric != "dot")
    row_bytes = copies * d * max(dtype.itemsize, 4)
    height = min(q, max(1, workspace // 4 // max(row_bytes, 1)))
    score_bytes = 12 if dtype == torch.float64 else 4
    most = max(k, workspace // 2 // (height * score_bytes + row_bytes + 4))
    rows = max(k, ceil_div(n, ceil_div(n, most)))  # so that the last block repeats few rows
    return height, min(n, ceil_div(rows, 8) * 8)


def search(
    queries: Tensor, corpus: Tensor, k: int, metric: str, rows: int
) -> tuple[Tensor, Tensor]:
    """The k best rows of the corpus for each query, from blocks of `rows`, which is k or more."""
    if torch.is_autocast_enabled(queries.device.type):
        with torch.autocast(queries.device.type, enabled=False):
            return search(queries, corpus, k, metric, rows)
    n, dtype, largest = corpus.shape[0], product_dtype(corpus), metric != "l2"
    if rows == n and dtype == corpus.dtype and metric == "dot":  # a small call has no time to spare
        return topk(scores_of(queries, None, corpus, metric), k)
    queries = queries.to(dtype)
    terms = None if metric == "dot" else terms_of(queries, metric)[:, None]

    def best_from(first: int) -> tuple[Tensor, Tensor]:
        # The last block reaches back, to be as wide as the rest. At another width cuBLAS might
        # sum in another order, and copies of a row would no longer tie.
        start = min(first, n - rows)
        scores = scores_of(queries, terms, corpus[start : start + rows].to(dtype), metric)
        return topk(scores[:, first - start :], min(k, n - first), largest=largest)

    values, indices = best_from(0)
    for first in range(rows, n, rows):
        more_values, more_indices = best_from(first)
        # The earlier rows come first, so they win a tie.
        values, places = topk(torch.cat([values, more_values], 1), k, largest=largest)
        indices = torch.cat([indices, more_indices.add_(first)], 1).gather(1, places)
    return values, indices
