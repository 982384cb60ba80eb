"""Running the library's own CuTe top-k in the simulator, host code and all."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .run import Run
from .session import Argument, Session, read_only, session, unwritten

if TYPE_CHECKING:
    from torch import Tensor


def backend_module(name: str) -> Any:
    """A module of the CuTe backend, such as "rules". Its contents may change in any release.

    >>> backend_module("rules").__name__
    'course_lib.topk.cute_backend.rules'
    """
    return import_module(f"course_lib.topk.cute_backend.{name}")


def _card(card: Any) -> Any:
    """`card` is a `Card`, or the architecture of an H100 or an A100."""
    rules = backend_module("rules")
    if isinstance(card, rules.Card):
        return card
    cards = {"sm_90a": rules.H100, "sm_80": rules.Card("sm_80", 108, False, 164 * 1024)}
    if card is not None and card not in cards:
        raise ValueError(f"the card is a `Card`, 'sm_90a' or 'sm_80', not {card!r}")
    return cards[card or "sm_90a"]


def steps_for(
    input: Tensor, k: int, largest: bool = True, sorted: bool = True, card: Any = None
) -> list[Any]:
    """The launches that the library would choose for `input` on `card`, by default an H100.

    >>> import torch
    >>> len(steps_for(torch.empty(64, 4096), 10))
    1
    """
    from course_lib.topk.rows import flatten_last_dim

    rules, backend = backend_module("rules"), backend_module("backend")
    rows = flatten_last_dim(input)
    if input.dtype not in backend.FORMATS or (rows.shape[1] > 1 and rows.stride(1) != 1):
        raise ValueError("the CuTe kernels take float32, bfloat16 or float16 rows of stride 1")
    count, n = rows.shape
    if not (count and 1 <= k <= min(n, rules.MOST_K)):
        raise ValueError(f"k must be from 1 to {min(n, rules.MOST_K)}, in at least one row")
    return backend.steps_for(input, k, largest, sorted, _card(card))


@functools.cache
def _kernel(variant: Any, arch: str) -> Callable[..., None]:
    compiled = backend_module("compiled")  # first: after `setup()`, the DSL's import loads capture
    from .dsl.capture import capturing

    with capturing():
        return compiled.build(variant, arch)


def simulate_topk(
    input: Tensor,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    *,
    steps: Sequence[Any] | None = None,
    card: Any = None,
    **options: Any,
) -> Run:
    """Top-k along the last dimension of a CPU tensor. `Run.result` is `(values, indices)`.

    The kernels are chosen and compiled for `card`: "sm_90a", which is the default, or "sm_80".
    `steps` replaces the library's choice of kernels. `options` are those of `simulate`.
    """
    input = input.detach().resolve_neg()
    chosen = steps_for(input, k, largest, sorted, card) if steps is None else list(steps)
    kernels = functools.partial(_kernel, arch=_card(card).arch)
    for step in chosen:
        kernels(step.variant)
    with session(**options) as opened, _noting_allocations(opened):
        opened.complete = True
        opened.add("scores", read_only(input))
        opened.run.result = backend_module("backend").run_steps(chosen, input, k, kernels)
    return opened.run


def _noting_allocations(opened: Session) -> Any:
    """The backend passes bare addresses, so each of its tensors is noted as it is made."""
    from torch.overrides import TorchFunctionMode

    class Allocations(TorchFunctionMode):
        def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            made, verb = func(*args, **(kwargs or {})), func.__name__
            if ("empty" in verb or "zeros" in verb) and made.is_cpu and made.numel():
                name = "values" if made.is_floating_point() else "indices"
                opened.add(name, unwritten(made) if "empty" in verb else Argument(made))
            return made

    return Allocations()
