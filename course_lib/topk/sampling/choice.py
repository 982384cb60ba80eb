"""Which path takes a call, and launching the kernel."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from course_lib.topk import dispatch
from course_lib.topk.cute_backend.backend import FORMATS
from course_lib.topk.cute_backend.sizing import Card
from course_lib.topk.formats import Order
from course_lib.topk.launching import dependent_launch
from course_lib.topk.torch_compat import address_of, allocator, current_gpu, stream_finder

from . import reference
from .plan import MOST_WINNERS, Plan, plan_for
from .settings import Settings, Variant

KERNELS = "the CuTe kernels of sample"  # their name in `dispatch.failures`
UNHINTED_WINNERS = 256  # for a tensor of k with no hint: more than people sample from, and cheap


def winners_for(vocabulary: int, settings: Settings, max_top_k: int | None) -> int:
    """How many of each row's best to select first, or 0."""
    k, temperature = settings.top_k, settings.temperature
    if not isinstance(temperature, Tensor) and temperature == 0:
        return 1
    if isinstance(k, Tensor):
        return min(max_top_k or UNHINTED_WINNERS, MOST_WINNERS, vocabulary)
    return k if k < vocabulary else 0


def plan_of(logits: Tensor, settings: Settings, max_top_k: int | None, card: Card) -> Plan:
    (rows, vocabulary), order = logits.shape, Order(FORMATS[logits.dtype], True)
    winners = winners_for(vocabulary, settings, max_top_k)
    return plan_for(rows, vocabulary, winners, order, card, card.clusters and dependent_launch())


def number_and_address(option: Any) -> tuple[Any, int]:
    return (0, address_of(option)) if isinstance(option, Tensor) else (option, 0)


def run_kernel(
    logits: Tensor, settings: Settings, max_top_k: int | None, with_logprobs: bool, plan: Plan,
    launch: Callable[..., None],
) -> tuple[Tensor, Tensor | None]:  # fmt: skip
    """`launch` is the plan's variant, compiled. The rows of `logits` have stride 1."""
    (rows, vocabulary), device = logits.shape, logits.device
    new, (temperature, k, top_p, min_p, uniforms) = allocator(device), settings
    assert uniforms is not None
    tokens = new((rows,), (1,), torch.int64)
    logprobs = new((rows,), (1,), torch.float32) if with_logprobs else None
    k_bytes = k.itemsize if isinstance(k, Tensor) else 0
    mixed = k_bytes > 0 and (max_top_k is None or max_top_k > MOST_WINNERS)
    launch(
        address_of(logits), rows, logits.stride(0), vocabulary, address_of(uniforms),
        tokens.data_ptr(), 0 if logprobs is None else logprobs.data_ptr(),
        *number_and_address(temperature), *number_and_address(top_p), *number_and_address(min_p),
        *number_and_address(k), k_bytes,
        int(mixed), *plan[1:], stream_finder(device)(),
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
def kernel(variant: Variant, arch: str) -> Callable[..., None]:
    """Only this imports the CuTe DSL."""
    from course_lib.topk import cute_cache

    from .kernels.kernel import launch

    return cute_cache.kernel(launch, variant, arch)


def with_uniforms(
    logits: Tensor, settings: Settings, generator: torch.Generator | None
) -> Settings:
    if settings.uniforms is not None:
        return settings
    source: dict[str, Any] = {} if generator is None else {"generator": generator}
    fresh = torch.rand(logits.shape[0], dtype=torch.float32, device=logits.device, **source)
    return Settings(*settings[:4], fresh)  # type: ignore[call-arg, arg-type]


def run(
    logits: Tensor, settings: Settings, max_top_k: int | None, with_logprobs: bool,
    generator: torch.Generator | None = None,
) -> tuple[Tensor, Tensor | None]:  # fmt: skip
    """The answer to a checked call, on tensors that really hold their data."""
    if not logits.shape[0] or objection(logits):
        return reference.draw(logits, with_uniforms(logits, settings, generator))
    if logits.get_device() != current_gpu():
        with torch.cuda.device(logits.device):
            return run(logits, settings, max_top_k, with_logprobs, generator)
    card, fresh = card_or_objection(logits.device), settings.uniforms is None
    logits = logits if logits.stride(1) == 1 else logits.contiguous()
    settings = with_uniforms(logits, settings, generator)  # the last kernel before ours
    try:
        plan = plan_of(logits, settings, max_top_k, card)
        launch = kernel(plan.variant, card.arch)
        if fresh and plan.variant.team.dependent and torch.cuda.is_current_stream_capturing():
            from .graphs import overlap_with_last_kernel  # which needs the DSL's driver bindings

            overlap_with_last_kernel(stream_finder(logits.device)())
        return run_kernel(logits, settings, max_top_k, with_logprobs, plan, launch)
    except Exception as error:
        dispatch.give_up(KERNELS, error)
    return reference.draw(logits, settings)


def describe(logits: Tensor, settings: Settings, max_top_k: int | None) -> dispatch.Explanation:
    """What `run` would do, without doing it."""
    if why := objection(logits):
        return dispatch.Explanation("reference", "stable sort", "of every row", {"cute": why})
    plan = plan_of(logits, settings, max_top_k, card_or_objection(logits.device))
    team = plan.variant.team
    who = f"a cluster of {team.blocks} blocks" if team.blocks > 1 else "one block"
    name = f"top {plan.winners}" if plan.winners else "histogram"
    return dispatch.Explanation("cute", name, f"{who} of {team.threads} threads a row", {})
