"""The fast path: bound, filter and finish, on scores that exist only in a product's registers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from course_lib.topk.api import topk
from course_lib.topk.torch_compat import address_of, allocator, stream_finder

from .kernels import filter, finish, sample
from .plan import Plan, ceil_div, strip_length
from .variant import QUAD, TILE_N, Variant

Kernels = Callable[[Any, Variant], Callable[..., None]]  # compiles a module's `launch`


def search(
    queries: Tensor, corpus: Tensor, k: int, plan: Plan, variant: Variant, kernels: Kernels
) -> tuple[Tensor, Tensor]:
    """The k best rows of the corpus for each query. Nothing here waits for the GPU."""
    (q, d), n, largest = queries.shape, corpus.shape[0], variant.order.largest
    new, stream = allocator(queries.device), stream_finder(queries.device)()
    operands = address_of(queries), address_of(corpus), q, n, d, queries.stride(0), corpus.stride(0)

    def table(rows: int, columns: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return new((rows, columns), (columns, 1), dtype)

    # Bound: a score that somewhat more than k rows will reach.
    maxima, counts = table(q, QUAD * plan.tiles), table(q, 1, torch.int32)
    numbers = strip_length(n), plan.tiles, plan.spacing, plan.sample_splits
    launch = kernels(sample.launch, variant)
    launch(*operands, maxima.data_ptr(), counts.data_ptr(), *numbers, stream)
    sampled = topk(maxima, plan.rank, largest=largest).values
    del maxima

    # Filter: those rows and their scores, as a list for each query.
    scores, rows = table(q, plan.capacity), table(q, plan.capacity, torch.int32)
    reviewed = table(q, 1, torch.int64)
    terms = table(ceil_div(n, TILE_N), TILE_N) if plan.lead_splits else sampled  # or never touched
    lists = scores.data_ptr(), rows.data_ptr(), counts.data_ptr()
    bounds = sampled.data_ptr(), reviewed.data_ptr()
    numbers = plan.rank, plan.capacity, plan.lead_splits, plan.splits
    launch = kernels(filter.launch, variant)
    launch(*operands, *bounds, terms.data_ptr(), *lists, k, *numbers, stream)

    # Finish: the best k of each list.
    values, indices = topk(scores, k, largest=largest)
    launch = kernels(finish.launch, variant)
    launch(*lists, values.data_ptr(), indices.data_ptr(), q, k, plan.capacity, stream)
    return values, indices
