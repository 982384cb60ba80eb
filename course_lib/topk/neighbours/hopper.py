"""The fast path: bound, filter and finish, on scores that exist only in a product's registers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from course_lib.topk.integers import ceil_div
from course_lib.topk.torch_compat import Allocator, address_of

from .plan import Plan, strip_length
from .variant import ALONE, LEADING, REVIEWED, SAMPLED, TILE_N, Variant


class Kernels(NamedTuple):
    """A variant's compiled launchers, and PyTorch's allocator and stream for their device."""

    sample: Callable[..., None]
    filter: Callable[..., None]
    finish: Callable[..., None]
    scores: Callable[..., None]
    new: Allocator
    stream: Callable[[], int]


def launchers(variant: Variant, compile: Callable[..., Any]) -> tuple[Any, Any, Any, Any]:
    """The first four of `Kernels`. Only this imports the CuTe DSL."""
    from .kernels import filter, finish, sample, scores

    products = compile(sample.launch, variant), compile(filter.launch, variant)
    return *products, compile(finish.launch, variant.team), compile(scores.launch, variant)


def search(
    queries: Tensor, corpus: Tensor, k: int, plan: Plan, kernels: Kernels
) -> tuple[Tensor, Tensor]:
    """The k best rows of the corpus for each query. Nothing here waits for the GPU."""
    sample, filter, finish, scores, new, current_stream = kernels
    (q, d), n, stream = queries.shape, corpus.shape[0], current_stream()
    groups, capacity, length = plan.groups(n), plan.capacity, strip_length(n)
    values, indices = new((q, k), (k, 1), torch.float32), new((q, k), (k, 1), torch.int64)
    workspace = new((q * (2 + max(groups, capacity)),), (1,), torch.int64)  # see `lists_at`
    lists, terms = workspace.data_ptr(), 0
    operands = address_of(queries), address_of(corpus), q, n, d, queries.stride(0), corpus.stride(0)
    results = lists, values.data_ptr(), indices.data_ptr(), q, n

    if not plan.spacing:  # So few scores that all may survive, and two launches will do.
        scores(*operands, lists, stream)
        finish(*results, k, n, plan.threads, 1, stream)
        return values, indices

    # Bound: the rank-th best of a sample, which somewhat more than k rows will reach.
    sample(*operands, lists, groups, length, plan.spacing, plan.sample_splits, stream)
    finish(*results, min(plan.rank, k), groups, plan.sample_threads, 1, stream)

    # Filter: those rows, as a list for each query. Finish: the best k of each list.
    numbers = lists, capacity, k, plan.drain_every
    if plan.lead_splits:
        kept = new((ceil_div(n, TILE_N), TILE_N), (TILE_N, 1), torch.float32)
        terms = kept.data_ptr()
        filter(*operands, *numbers, terms, LEADING, plan.lead_splits, stream)
    filter(*operands, *numbers, terms, SAMPLED, plan.splits, stream)
    finish(*results, k, capacity, plan.threads, 0, stream)

    # Again, for a list whose count proved nothing. Nearly always these leave at once.
    filter(*operands, *numbers, terms, REVIEWED, plan.splits, stream)
    filter(*operands, *numbers, terms, ALONE, 1, stream)
    finish(*results, k, capacity, plan.threads, 0, stream)
    return values, indices
