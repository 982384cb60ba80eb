"""What lesson 26 times on a GPU. Each function gives the entries for one call of `timings`."""

import functools
from typing import Any

import torch
from torch import Tensor

from course_lib.lessons.shared.ladder import LIBRARY, checked
from course_lib.teaching import hard_inputs

STEPS = ("launch", "load", "bound", "filter", "finish")
SHAPES = ((8192, 4096, 64), (1, 131_072, 50), (4, 65_536, 2048))  # rows of one tile: rows, N, k


def name_of(rows: int, n: int, k: int) -> str:
    return f"{rows:,} x {n:,}, k = {k:,}"


def _stopped(x: Tensor, k: int, steps: int) -> Any:
    from course_lib.topk import cute_cache
    from course_lib.topk.cute_backend import backend

    from . import stages

    card, sink = backend.card_of(x.device), torch.zeros(1, dtype=torch.int32, device=x.device)
    ((variant, tuning, *_),) = backend.steps_for(x, k, True, True, card)
    kernel = cute_cache.kernel(stages.launch, (variant, steps), card.arch)
    numbers = (*x.shape, tuning.rank, tuning.capacity)  # type: ignore[union-attr]
    return lambda x: kernel(
        x.data_ptr(), sink.data_ptr(), *numbers, torch.cuda.current_stream().cuda_stream
    )


def up_to_each_step() -> dict[str, Any]:
    """The select kernel on each of `SHAPES`, stopped after each of `STEPS`."""
    entries = {}
    for rows, n, k in SHAPES:
        x = hard_inputs.make("normal", rows, n, device="cuda")
        calls = [*map(functools.partial(_stopped, x, k), range(4)), checked(LIBRARY, x, k)]
        for step, call in zip(STEPS, calls, strict=True):
            entries[f"{name_of(rows, n, k)}: {step}"] = call, x
    return entries


def on_kinds(kinds: list[str], rows: int, n: int, k: int) -> dict[str, Any]:
    """The library on rows of each of these kinds."""
    made = {kind: hard_inputs.make(kind, rows, n, k=k, device="cuda") for kind in kinds}
    return {kind: (checked(LIBRARY, x, k), x) for kind, x in made.items()}


def as_k_grows(ks: list[int], rows: int, n: int) -> dict[str, Any]:
    x = hard_inputs.make("normal", rows, n, device="cuda")
    return {f"k = {k:,}": (checked(LIBRARY, x, k), x) for k in ks}
