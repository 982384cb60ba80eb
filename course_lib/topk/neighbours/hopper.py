"""The fast path: bound, filter and finish, on scores that exist only in a product's registers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from course_lib.topk.api import topk
from course_lib.topk.integers import ceil_div
from course_lib.topk.torch_compat import address_of, allocator, stream_finder

from .kernels import filter, finish, sample
from .plan import Plan, strip_length
from .variant import HARMLESS_TIES, QUAD, TILE_N, Variant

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
    maxima, rows = table(q, QUAD * plan.tiles), table(q, QUAD * plan.tiles, torch.int32)
    counts, bounds = table(q, 1, torch.int32), table(q, 1, torch.int64)
    groups = maxima.data_ptr(), rows.data_ptr(), counts.data_ptr()
    numbers = strip_length(n), plan.tiles, plan.spacing, plan.sample_splits
    kernels(sample.launch, variant)(*operands, *groups, *numbers, stream)
    best = topk(maxima, plan.rank + HARMLESS_TIES, largest=largest).values
    launch = kernels(sample.launch_bound, variant)
    launch(*groups, best.data_ptr(), bounds.data_ptr(), q, plan.tiles, plan.rank, stream)
    del maxima, rows, best

    # Filter: those rows and their scores, as a list for each query.
    scores, rows = table(q, plan.capacity), table(q, plan.capacity, torch.int32)
    terms = table(ceil_div(n, TILE_N), TILE_N) if plan.lead_splits else scores  # or never touched
    lists = scores.data_ptr(), rows.data_ptr(), counts.data_ptr()
    numbers = k, plan.capacity, plan.lead_splits, plan.splits
    launch = kernels(filter.launch, variant)
    launch(*operands, bounds.data_ptr(), terms.data_ptr(), *lists, *numbers, stream)

    # Finish: the best k of each list.
    values, indices = topk(scores, k, largest=largest)
    launch = kernels(finish.launch, variant)
    launch(*lists, values.data_ptr(), indices.data_ptr(), q, k, plan.capacity, stream)
    return values, indices
