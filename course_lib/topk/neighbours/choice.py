"""Which path takes a call, and running it on as many queries at a time as memory allows."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from course_lib.topk import dispatch
from course_lib.topk.arguments import check_k
from course_lib.topk.formats import VECTOR_BYTES
from course_lib.topk.launching import dependent_launch
from course_lib.topk.torch_compat import address_of, allocator, current_gpu, stream_finder

from . import blockwise, hopper, maxima_first
from .plan import MOST_K, MOST_ROWS, Plan, plan_for
from .variant import Variant

Results = tuple[Tensor, Tensor]

# Their names in `dispatch.failures`.
KERNELS, TRITON_KERNELS = "the CuTe kernels of knn", "the Triton kernels of knn"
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
    return None


def plan_or_objection(queries: Tensor, corpus: Tensor, k: int, metric: str) -> Plan | str:
    """The numbers with which the kernels take a call, or why they do not."""
    if not corpus.is_cuda:
        return f"the tensor is on {corpus.device}, not on a GPU"
    if not (sms := sms_of_hopper(corpus.get_device())):
        return "it needs a Hopper card, such as an H100"
    q, (n, d) = queries.shape[0], corpus.shape
    if why := objection_to_corpus(corpus, k) or dispatch.failures.get(KERNELS):
        return why
    if isinstance(backend := dispatch.load("cute"), str):
        return backend
    plan = plan_for(q, n, d, k, metric != "dot", sms)
    return plan or "k is too much of the corpus for a sample to give a bound"


def triton_plan_or_objection(
    queries: Tensor, corpus: Tensor, k: int, metric: str
) -> maxima_first.Plan | str:
    """The same for the Triton kernels."""
    if not dispatch.on_a_gpu(corpus):
        return f"the tensor is on {corpus.device}, not on a GPU"
    if isinstance(why := dispatch.failures.get(TRITON_KERNELS) or dispatch.load("triton"), str):
        return why
    q, (n, d) = queries.shape[0], corpus.shape
    return maxima_first.plan_for(q, n, d, corpus.itemsize, k, metric != "dot")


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
def kernels_for(gpu: int, dtype: torch.dtype, metric: str, warpgroups: int) -> hopper.Kernels:
    """Compiled, or read from the cache on disk."""
    from course_lib.topk import cute_cache

    variant = Variant(NAMES[dtype], metric, warpgroups, dependent_launch())
    launchers = hopper.launchers(variant, functools.partial(cute_cache.kernel, arch="sm_90a"))
    device = torch.device("cuda", gpu)
    return hopper.Kernels(*launchers, allocator(device), stream_finder(device))


def run_kernels(queries: Tensor, corpus: Tensor, k: int, metric: str, plan: Plan) -> Results:
    """The fast path. Queries that TMA cannot read are copied: they are the small operand."""
    kernels = kernels_for(corpus.get_device(), corpus.dtype, metric, plan.warpgroups)

    if not suits_tma(queries):
        queries = queries.clone(memory_format=torch.contiguous_format)
    search = functools.partial(hopper.search, corpus=corpus, k=k, plan=plan, kernels=kernels)
    return in_turns(search, queries, k, plan.queries)


def run(queries: Tensor, corpus: Tensor, k: int, metric: str) -> Results:
    """The answer to a checked call, on tensors that really hold their data."""
    check_k(k, corpus.shape[0])
    if k == 0 or queries.shape[0] == 0:
        return empty_results(queries, k)
    if corpus.is_cuda and corpus.get_device() != current_gpu():
        with torch.cuda.device(corpus.device):
            return run(queries, corpus, k, metric)
    if isinstance(plan := plan_or_objection(queries, corpus, k, metric), Plan):
        try:
            return run_kernels(queries, corpus, k, metric, plan)
        except Exception as error:
            dispatch.give_up(KERNELS, error)
    if not isinstance(looks := triton_plan_or_objection(queries, corpus, k, metric), str):
        try:
            search = functools.partial(
                maxima_first.search, corpus=corpus, k=k, metric=metric, group=looks.group
            )
            return in_turns(search, queries, k, looks.queries)
        except Exception as error:
            dispatch.give_up(TRITON_KERNELS, error)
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
    if isinstance(plan := plan_or_objection(queries, corpus, k, metric), Plan):
        reason = f"a bound from one row in {plan.spacing}, and lists of {plan.capacity:,}"
        reason = reason if plan.spacing else "so few scores that all of them survive"
        return dispatch.Explanation("cute", "filtered product", reason, {})
    if not isinstance(looks := triton_plan_or_objection(queries, corpus, k, metric), str):
        reason = f"groups of {looks.group} rows, for {looks.queries:,} queries at a time"
        reason = reason if looks.group > 1 else "so few scores that each is a group of its own"
        return dispatch.Explanation("triton", "maxima first", reason, {"cute": plan})
    height, rows = blockwise.block_shape(queries, corpus, k, metric)
    reason = f"{height:,} x {rows:,} scores at a time"
    return dispatch.Explanation("reference", "blocks", reason, {"cute": plan, "triton": looks})
