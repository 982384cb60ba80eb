"""Which path takes a call, and running it on as many queries at a time as memory allows."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from course_lib.topk import dispatch
from course_lib.topk.arguments import check_k
from course_lib.topk.formats import VECTOR_BYTES
from course_lib.topk.launching import dependent_launch
from course_lib.topk.torch_compat import address_of, current_gpu

from . import blockwise
from .plan import MOST_K, MOST_ROWS, Plan, is_worth_sampling, plan_for
from .variant import Variant

Results = tuple[Tensor, Tensor]

KERNELS = "the CuTe kernels of knn"  # their name in `dispatch.failures`
FEW_SCORES = 400_000  # fit in one block of the plain path, whose two launches beat our nine
NAMES = {torch.bfloat16: "bfloat16", torch.float16: "float16"}


@functools.cache
def sms_of_hopper(gpu: int) -> int:
    """The card's number of SMs, or 0 if it has no `wgmma`."""
    card = torch.cuda.get_device_properties(gpu)
    return card.multi_processor_count if card.major == 9 and not torch.version.hip else 0


def suits_tma(x: Tensor) -> bool:
    """Whether each row is contiguous, and starts at a multiple of 16 bytes."""
    between_rows, between_columns = x.stride()
    aligned = (address_of(x) | between_rows * x.itemsize) % VECTOR_BYTES == 0
    return aligned and between_columns == 1 and between_rows >= x.shape[1]


def objection_to_corpus(corpus: Tensor, k: int) -> str | None:
    """Why the kernels would not search this corpus on any card, or None if they would."""
    n, d = corpus.shape
    if corpus.dtype not in NAMES:
        return "it takes bfloat16 and float16: the tensor cores would round float32"
    if d == 0 or d % 8:
        return f"D is {d}, and it takes a multiple of 8"
    if not suits_tma(corpus):
        return "each row of the corpus must be contiguous, and start at a multiple of 16 bytes"
    if k > MOST_K or n > MOST_ROWS:
        return f"it takes k up to {MOST_K:,}, and up to 2^30 rows"
    if not is_worth_sampling(n, k):
        return "k is too much of the corpus for a sample to give a bound"
    return None


def objection(queries: Tensor, corpus: Tensor, k: int, metric: str) -> str | None:
    """Why the kernels do not take a call, or None if they do."""
    if not corpus.is_cuda:
        return f"the tensor is on {corpus.device}, not on a GPU"
    if not sms_of_hopper(corpus.get_device()):
        return "it needs a Hopper card, such as an H100"
    if metric == "dot" and queries.shape[0] * corpus.shape[0] <= FEW_SCORES:
        return "there are so few scores that storing them is quicker"
    if why := objection_to_corpus(corpus, k):
        return why
    backend = dispatch.load("cute")
    return backend if isinstance(backend, str) else dispatch.failures.get(KERNELS)


def plan_of(queries: Tensor, corpus: Tensor, k: int, metric: str, sms: int) -> tuple[Plan, Variant]:
    """The numbers and the compiled form with which the kernels would run."""
    plan = plan_for(queries.shape[0], *corpus.shape, k, metric != "dot", sms)
    return plan, Variant(NAMES[corpus.dtype], metric, plan.warpgroups, dependent_launch())


def in_turns(search: Callable[[Tensor], Results], queries: Tensor, k: int, height: int) -> Results:
    """Search for `height` queries at a time."""
    q = queries.shape[0]
    if height >= q:
        return search(queries)
    values, indices = empty_results(queries, k)
    for first in range(0, q, height):
        part = slice(first, first + height)
        values[part], indices[part] = search(queries[part])
    return values, indices


def empty_results(queries: Tensor, k: int) -> Results:
    """Tensors with the shapes and dtypes of the results."""
    shape = queries.shape[0], k
    return queries.new_empty(shape, dtype=torch.float32), queries.new_empty(
        shape, dtype=torch.int64
    )


@functools.cache
def fast_search() -> Callable[..., Results]:
    """`hopper.search`, with its kernels from the cache. Only this imports the CuTe DSL."""
    from course_lib.topk import cute_cache

    from . import hopper

    kernels = functools.partial(cute_cache.kernel, arch="sm_90a")
    return functools.partial(hopper.search, kernels=kernels)


def run_kernels(
    queries: Tensor,
    corpus: Tensor,
    k: int,
    plan: Plan,
    variant: Variant,
    search: Callable[..., Results],
) -> Results:
    """The fast path. Queries that TMA cannot read are copied: they are the small operand."""

    def turn(part: Tensor) -> Results:
        part = part if suits_tma(part) else part.clone(memory_format=torch.contiguous_format)
        return search(part, corpus, k, plan, variant)

    return in_turns(turn, queries, k, plan.queries)


def run(queries: Tensor, corpus: Tensor, k: int, metric: str) -> Results:
    """The answer to a checked call, on tensors that really hold their data."""
    check_k(k, corpus.shape[0])
    if k == 0 or queries.shape[0] == 0:
        return empty_results(queries, k)
    if corpus.is_cuda and corpus.get_device() != current_gpu():
        with torch.cuda.device(corpus.device):
            return run(queries, corpus, k, metric)
    if objection(queries, corpus, k, metric) is None:
        plan, variant = plan_of(queries, corpus, k, metric, sms_of_hopper(corpus.get_device()))
        try:
            return run_kernels(queries, corpus, k, plan, variant, fast_search())
        except Exception as error:
            dispatch.give_up(KERNELS, error)
    height, rows = blockwise.block_shape(queries, corpus, k, metric)
    return in_turns(
        lambda part: blockwise.search(part, corpus, k, metric, rows), queries, k, height
    )


def fake_run(queries: Tensor, corpus: Tensor, k: int, metric: str) -> Results:
    """All that a compiler needs to know of `run`."""
    check_k(k, corpus.shape[0])
    return empty_results(queries, k)


def describe(queries: Tensor, corpus: Tensor, k: int, metric: str) -> dispatch.Explanation:
    """What `run` would do, without doing it."""
    check_k(k, corpus.shape[0])
    if k == 0 or queries.shape[0] == 0:
        return dispatch.Explanation("reference", "no kernel", "there is nothing to select", {})
    if why := objection(queries, corpus, k, metric):
        height, rows = blockwise.block_shape(queries, corpus, k, metric)
        reason = f"{height:,} x {rows:,} scores at a time"
        return dispatch.Explanation("reference", "blocks", reason, {"cute": why})
    plan, _ = plan_of(queries, corpus, k, metric, sms_of_hopper(corpus.get_device()))
    reason = f"a bound from one row in {plan.spacing}, and lists of {plan.capacity:,}"
    return dispatch.Explanation("cute", "filtered product", reason, {})
