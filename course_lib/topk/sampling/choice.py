"""Which path takes a call, and launching the kernels."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from course_lib.topk import dispatch
from course_lib.topk.launching import Results, dependent_launch
from course_lib.topk.torch_compat import address_of, allocator, current_gpu, stream_finder

from . import reference
from .settings import FIELDS, TILE, Settings, Variant

KERNELS = "the CuTe kernels of sample"  # their name in `dispatch.failures`
NAMES = {torch.float32: "Float32", torch.bfloat16: "BFloat16", torch.float16: "Float16"}
MOST_WINNERS = 1024  # one to a thread
UNHINTED_WINNERS = 256  # for a tensor of k with no hint: more than people sample from, and cheap
LISTED_SHARE = 4  # a list holds a quarter of a row. Normal logits need up to a fifth at p = 0.95

Kernels = Callable[[Variant], Callable[..., None]]


class Route(NamedTuple):
    """What is made ready for the draw. A row that neither serves is read whole, by one block."""

    winners: int  # that `topk` finds first
    lists: bool  # whether two passes list the nucleus of each row that has no k


def route_of(vocabulary: int, settings: Settings, max_top_k: int | None) -> Route:
    k, temperature = settings.top_k, settings.temperature
    if not isinstance(temperature, Tensor) and temperature == 0:
        return Route(1, lists=False)
    if isinstance(k, Tensor):
        return Route(min(max_top_k or UNHINTED_WINNERS, MOST_WINNERS, vocabulary), not max_top_k)
    if 0 < k < vocabulary:
        return Route(k if k <= MOST_WINNERS else 0, lists=False)
    return Route(0, lists=True)


def scratch_width(vocabulary: int, capacity: int) -> int:
    """In 64-bit words: a row's summary, a pair of floats for each tile, and its list."""
    return FIELDS + -(-vocabulary // TILE) + capacity


def number_and_address(option: Any) -> tuple[Any, int]:
    return (0, address_of(option)) if isinstance(option, Tensor) else (option, 0)


def run_kernels(
    logits: Tensor,
    settings: Settings,
    winners: Results | None,
    lists: bool,
    with_logprobs: bool,
    launch: Callable[..., None],
) -> tuple[Tensor, Tensor | None]:
    """`launch` is `draw.launch`, compiled. The rows of `logits` have stride 1."""
    (rows, vocabulary), device = logits.shape, logits.device
    new, capacity = allocator(device), max(TILE, vocabulary // LISTED_SHARE) * lists
    tokens = new((rows,), (1,), torch.int64)
    logprobs = new((rows,), (1,), torch.float32) if with_logprobs else None
    words = rows * scratch_width(vocabulary, capacity)
    scratch = new((words,), (1,), torch.int64) if lists else None
    found = (*map(address_of, winners), winners[0].shape[1]) if winners else (0, 0, 0)
    k = settings.top_k
    launch(
        address_of(logits), rows, logits.stride(0), vocabulary, *found,
        0 if scratch is None else scratch.data_ptr(), capacity,
        tokens.data_ptr(), 0 if logprobs is None else logprobs.data_ptr(),
        *number_and_address(settings.temperature),
        *number_and_address(k), k.itemsize if isinstance(k, Tensor) else 0,
        *number_and_address(settings.top_p), *number_and_address(settings.min_p),
        address_of(settings.uniforms), stream_finder(device)(),
    )  # fmt: skip
    return tokens, logprobs


@functools.cache
def card_or_objection(device: torch.device) -> Any:
    """The card as the CuTe backend describes it, or a string that says why that cannot run."""
    if device.type != "cuda":
        return f"the tensor is on {device}, not on a GPU"
    backend = dispatch.load("cute")
    if isinstance(backend, str):
        return backend
    return backend.refusal(torch.empty(1, device=device), 1, 0) or backend.backend.card_of(device)


def objection(logits: Tensor) -> str | None:
    """Why the kernels do not take these logits, or None if they do."""
    if isinstance(card := card_or_objection(logits.device), str):
        return card
    return dispatch.failures.get(KERNELS)


@functools.cache
def kernel(dtype: torch.dtype, threads: int, dependent: bool, arch: str) -> Callable[..., None]:
    """Only this imports the CuTe DSL."""
    from course_lib.topk import cute_cache

    from .kernels import draw

    overlaps = dependent and arch.endswith("a")  # from sm_90
    return cute_cache.kernel(draw.launch, Variant(NAMES[dtype], threads, overlaps), arch)


def threads_for(rows: int, route: Route, sms: int) -> int:
    """An SM holds 1,024 of them, and it is better for all rows to start at once."""
    return 1024 if rows <= sms or route.winners > 512 else 512


def run(
    logits: Tensor, settings: Settings, max_top_k: int | None, with_logprobs: bool
) -> tuple[Tensor, Tensor | None]:
    """The answer to a checked call, on tensors that really hold their data."""
    rows, vocabulary = logits.shape
    if rows and objection(logits) is None:
        if logits.get_device() != current_gpu():
            with torch.cuda.device(logits.device):
                return run(logits, settings, max_top_k, with_logprobs)
        card, route = card_or_objection(logits.device), route_of(vocabulary, settings, max_top_k)
        logits = logits if logits.stride(1) == 1 else logits.contiguous()
        winners = (
            dispatch.run(logits, route.winners, 1, True, True, None) if route.winners else None
        )
        try:
            threads = threads_for(rows, route, card.sms)
            launch = kernel(logits.dtype, threads, dependent_launch(), card.arch)
            return run_kernels(logits, settings, winners, route.lists, with_logprobs, launch)
        except Exception as error:
            dispatch.give_up(KERNELS, error)
    return reference.draw(logits, settings)


def describe(logits: Tensor, settings: Settings, max_top_k: int | None) -> dispatch.Explanation:
    """What `run` would do, without doing it."""
    if why := objection(logits):
        return dispatch.Explanation("reference", "stable sort", "of every row", {"cute": why})
    winners, lists = route_of(logits.shape[1], settings, max_top_k)
    steps = [f"top {winners}"] * (winners > 0) + ["mass > filter"] * lists + ["draw"]
    served = [f"a k up to {winners:,}"] * (winners > 0) + ["no k"] * lists
    reason = f"for rows with {' or '.join(served)}" if served else "one block searches each row"
    return dispatch.Explanation("cute", " > ".join(steps), reason, {})
