"""One checker and one timer for every rung of lessons 16 and 17, the library's own included.

>>> import torch
>>> climb("counting_finish", torch.arange(512.0).view(1, 512) % 100, 3).result[1]
tensor([[ 99, 199, 299]])
"""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from course_lib.teaching.cute_checks import Output, on_gpu
from course_lib.teaching.cute_checks.arguments import Scratch

if TYPE_CHECKING:
    from torch import Tensor

    from course_lib.teaching.simulator import Run

PACKAGE = "course_lib.examples.ladder"
LIBRARY, FLOOR = "the library", "floor"
RUNGS = {
    "knock_out": "one_tile",
    "bound_and_filter": "one_tile",
    "histogram_bound": "one_tile",
    "mask_filter": "one_tile",
    "counting_finish": "one_tile",
    "four_groups": "last_rung",
    "read_twice": "many_tiles",
    "sampled_bound": "many_tiles",
    "cluster_a_row": "clusters",
    "maxima_first": "second_look",
    "dependent_launch": "second_look",
}
"""Each rung, and its module."""
NEED_HOPPER = ("cluster_a_row", "dependent_launch")


def launcher_of(rung: str) -> str:
    if rung not in RUNGS:
        raise ValueError(f"the rungs are {', '.join([*RUNGS, LIBRARY])}; not {rung!r}")
    return f"{PACKAGE}.{RUNGS[rung]}:{rung}"


def buffers(rung: str, x: Tensor, k: int) -> list[Scratch]:
    """The arguments that a rung takes after `x`."""
    rows, n = x.shape
    needed: list[Scratch] = [Output((rows, k)), Output((rows, k), "int64")]
    if RUNGS.get(rung) == "second_look":
        groups = pkgutil.resolve_name(f"{PACKAGE}.second_look:groups_in")(n)
        needed += [Scratch((rows, groups)), Scratch((rows, k)), Scratch((rows, k), "int64")]
    return needed


def _judge(rung: str, x: Tensor, answer: Any, k: int) -> None:
    from course_lib.teaching.judge import fault

    if problem := fault(x, answer, k):
        raise AssertionError(f"{rung}: {problem}")


def climb(rung: str, x: Tensor, k: int, **options: Any) -> Run:
    """Simulate a rung on CPU rows, and hold it to the contract. `options` are `simulate`'s."""
    from course_lib.teaching.simulator import read_only, simulate, simulate_topk, unwritten

    if rung == LIBRARY:
        run = simulate_topk(x, k, **options)
    else:
        made = [buffer.make("cpu") for buffer in buffers(rung, x, k)]
        run = simulate(launcher_of(rung), read_only(x), *map(unwritten, made), **options)
        run.result = made[0], made[1]
    _judge(rung, x, run.result, k)
    return run


def checked(rung: str, x: Tensor, k: int) -> Callable[[Tensor], Any]:
    """Compile a rung for CUDA rows like `x`, and hold it to the contract on them."""
    from course_lib.topk import topk

    if rung == LIBRARY:
        _judge(rung, x, topk(x, k, backend="cute"), k)
        return lambda x: topk(x, k, backend="cute")
    made = [buffer.make("cuda") for buffer in buffers(rung, x, k)]
    launch = on_gpu(launcher_of(rung), x, *made)

    def call(x: Tensor) -> tuple[Tensor, Tensor]:
        launch(x)
        return made[0], made[1]

    _judge(rung, x, call(x), k)
    return call


@functools.cache
def _card() -> dict[str, Any]:
    from course_lib.teaching.stopwatch import floor

    return floor.measure()


def race(rungs: Iterable[str], rows: int, n: int, k: int) -> dict[str, Any]:
    """For `timings`: these rungs, the library and the floor, on standard normal float32 rows.

    The floor is the time to read the rows and write the answer, or else that of an empty kernel.
    Rungs that this card is too old for are left out.
    """
    import torch

    from course_lib.teaching import hard_inputs

    x = hard_inputs.make("normal", rows, n, device="cuda")
    too_new = NEED_HOPPER if torch.cuda.get_device_capability() < (9, 0) else ()
    entries = {rung: (checked(rung, x, k), x) for rung in (*rungs, LIBRARY) if rung not in too_new}
    card, moved = _card(), x.nbytes + rows * k * 12
    return entries | {FLOOR: max(moved / card["read_gb_per_s"] / 1e3, card["trivial_us"])}
