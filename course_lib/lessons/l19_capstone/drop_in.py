"""From a learner's capstone kernels to functions that are called like `torch.topk`."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from course_lib.examples.capstone.sizes import fits_triton
from course_lib.examples.shipping import call_signature, through_rows
from course_lib.teaching import hard_inputs
from course_lib.teaching.judge import fault
from course_lib.topk import topk
from course_lib.topk.api import TopK, is_plain
from course_lib.topk.arguments import check_types, check_values

DTYPES = (torch.float32, torch.bfloat16, torch.float16)
OnRows = Callable[[Tensor, int, bool], tuple[Tensor, Tensor]]


class Complete:
    """A kernel for 2-D rows, behind lesson 18's front door.

    A call that is not the kernel's to serve goes to the library, and is counted in `handed_over`:
    another dtype, an empty result, a tensor that autograd must see, or sizes that do not fit.
    """

    def __init__(self, on_rows: OnRows, fits: Callable[[int, int], bool]) -> None:
        self.on_rows, self.fits, self.handed_over = on_rows, fits, 0

    def __call__(
        self, input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
    ) -> TopK:
        k, dim = check_types(input, k, dim, largest, sorted)
        dim = check_values(input, k, dim)
        ordinary = is_plain(input) and input.dtype in DTYPES and input.ndim and input.numel() and k
        if not (ordinary and self.fits(input.shape[dim], k)):
            self.handed_over += 1
            return topk(input, k, dim, largest, sorted)
        with torch.cuda.device(input.get_device()):
            return TopK(through_rows(lambda x, k: self.on_rows(x, k, largest), input, k, dim))


def from_triton(launcher: OnRows) -> Complete:
    """A top-k from a function like `triton_topk`. With no GPU it is simulated."""
    return Complete(launcher, fits_triton)


def results_for(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    return x.new_empty(len(x), k), x.new_empty(len(x), k, dtype=torch.int64)


def simulated(launcher: Any, x: Tensor, k: int, largest: bool = True, trace: bool = True) -> Any:
    """The simulator's `Run` of a launcher like `cute_topk`, with the answer as its `result`."""
    from course_lib.teaching.simulator import read_only, simulate, unwritten

    results = results_for(x, k)
    run = simulate(launcher, read_only(x), *map(unwritten, results), largest, trace=trace)
    run.result = results
    return run


def from_cute(launcher: Any) -> Complete:
    """A top-k from a launcher like `cute_topk`: compiled for each shape, or simulated on a CPU."""
    from course_lib.teaching.cute_checks import on_gpu
    from course_lib.teaching.simulator.dsl.arguments import alignment_of

    compiled: dict[Hashable, Callable[..., None]] = {}

    def on_rows(x: Tensor, k: int, largest: bool) -> tuple[Tensor, Tensor]:
        if not x.is_cuda:
            return simulated(launcher, x, k, largest, trace=False).result
        results, key = results_for(x, k), (call_signature(x, k, largest), alignment_of(x))
        if key not in compiled:
            compiled[key] = on_gpu(launcher, x, *results, largest)
        compiled[key](x, *results)
        return results

    return Complete(on_rows, lambda n, k: k <= 256 and n <= 2**30)


def hard_rows(
    kinds: Iterable[str],
    n: int,
    k: int,
    dtype: torch.dtype,
    largest: bool,
    layout: str,
    device: str,
) -> Tensor:
    """One row of each of these hard kinds, amid neighbours in memory that would win."""
    rows = [
        hard_inputs.make(kind, 1, n, dtype, k=k, largest=largest, device=device, seed=seed)
        for seed, kind in enumerate(kinds)
    ]
    return hard_inputs.lay_out(layout, torch.cat(rows), largest)


def audit(
    candidate: Callable[..., Any], n: int, k: int, device: str, rows: int = len(hard_inputs.KINDS)
) -> Iterator[tuple[str, str | None]]:
    """Each trial's name and its fault, if any. They cover every dtype, direction and layout.

    A trial has `rows` rows, and takes the hard kinds in turn.
    """
    kinds = itertools.cycle(hard_inputs.KINDS)
    orders = itertools.product(DTYPES, (True, False))
    for (dtype, largest), layout in zip(orders, hard_inputs.LAYOUTS, strict=True):
        x = hard_rows(itertools.islice(kinds, rows), n, k, dtype, largest, layout, device)
        name = f"{dtype}, {'largest' if largest else 'smallest'}, {layout}".removeprefix("torch.")
        yield name, fault(x, candidate(x, k, largest=largest), k, largest=largest)
