"""Eager wall time of top-k as programs call it: with changing sizes, under autograd, and so on.

A *way* takes a top-k function and a device. It returns a step of a program, and the inputs for one
pass of steps. Every pass starts with no plans, so that making them is timed too; compiling is not.
"""

import contextlib
import functools
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from course_lib.topk import dispatch, override, shortcuts, topk

TopK = Callable[..., Any]
Program = tuple[Callable[[Any], Any], Sequence[Any]]

CALLS = 2000  # in a pass
PASSES = 5
OWN_CHOICE, TRITON, TRITON_LAUNCHER = "ours", "Triton backend", "Triton, by its own launcher"


def scores(*shape: int, device: str) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator(device).manual_seed(0), device=device)


def growing(select: TopK, device: str) -> Program:
    cache = scores(8, 32768, device=device)
    return lambda x: select(x, 64), [cache[:, :n] for n in range(30_000, 30_000 + CALLS)]


def new_row_count(select: TopK, device: str, most: int = CALLS) -> Program:
    tokens, counts = scores(most, 128, device=device), range(1, most + 1)
    return lambda x: select(x, 8), [tokens[:n] for n in random.Random(0).sample(counts, most)]


def many_row_counts(select: TopK, device: str) -> Program:
    return new_row_count(select, device, 4 * CALLS)


def new_batch(select: TopK, device: str) -> Program:
    tokens, choice = scores(16 * 256, 64, device=device), random.Random(0).randint
    shapes = [(choice(1, 16), choice(1, 256)) for _ in range(CALLS)]
    return lambda x: select(x, 2), [tokens[: b * t].view(b, t, 64) for b, t in shapes]


def new_k(select: TopK, device: str) -> Program:
    x, choice = scores(4, 32000, device=device), random.Random(0).randint
    return lambda k: select(x, k), [choice(33, 256) for _ in range(CALLS)]


def repeated(select: TopK, device: str) -> Program:
    return lambda x: select(x, 8), [scores(64, 256, device=device)] * CALLS


def unsorted(select: TopK, device: str) -> Program:
    return lambda x: select(x, 8, sorted=False), repeated(select, device)[1]


def tracked(select: TopK, device: str) -> Program:
    return lambda x: select(x, 8), [scores(64, 256, device=device).requires_grad_()] * CALLS


def trained(select: TopK, device: str) -> Program:
    def step(x: torch.Tensor) -> Any:
        return torch.autograd.grad(select(x, 8).values.sum(), x)

    return step, tracked(select, device)[1][: CALLS // 5]


def into_out(select: TopK, device: str) -> Program:
    out = torch.empty(64, 8, device=device), torch.empty(64, 8, dtype=torch.int64, device=device)
    return lambda x: select(x, 8, out=out), repeated(select, device)[1]


def compiled(select: TopK, device: str) -> Program:
    step = torch.compile(lambda x: select(x, 8), fullgraph=True)
    return step, repeated(select, device)[1][: CALLS // 4]


@contextlib.contextmanager
def own_launcher() -> Iterator[None]:
    """Start Triton's kernels as on a version of PyTorch whose private launcher is not trusted."""
    from course_lib.topk.triton_backend import compiling

    before, compiling.KNOWN_VERSIONS = compiling.KNOWN_VERSIONS, False
    try:
        yield
    finally:
        compiling.KNOWN_VERSIONS = before


@dataclass(frozen=True)
class Way:
    name: str
    make: Callable[[TopK, str], Program]
    within: Callable[[], Any] = contextlib.nullcontext  # a context for both sides
    group: str = OWN_CHOICE
    overridden: bool = False  # our side is `torch.topk` under `override()`


WAYS = [
    Way("`cache[:, :n]`, 8 rows, k = 64, n growing by one from 30,000", growing),
    Way("(rows, 128), k = 8, each row count up to 8,000 once", many_row_counts),
    Way("the same, up to 2,000", new_row_count),
    Way("(batch, tokens, 64), k = 2, both changing", new_batch),
    Way("(4, 32000), k changing from 33 to 256", new_k),
    Way("(64, 256), k = 8", repeated),
    Way("the same, unsorted", unsorted),
    Way("the same, `requires_grad`", tracked),
    Way("the same, forward and backward", trained),
    Way("the same, `out=`", into_out),
    Way("the same, inside `torch.compile`", compiled),
    Way("the same, in `inference_mode`", repeated, torch.inference_mode),
    Way("the same, with a default device", repeated, functools.partial(torch.device, "cuda")),
    Way("the same, through `override()`", repeated, overridden=True),
]


def trials() -> list[Way]:
    in_triton = [replace(way, group=TRITON) for way in WAYS if not way.overridden]
    launch_bound = [way for way in WAYS if way.make in (growing, many_row_counts, unsorted)]
    return [*WAYS, *in_triton, *(replace(way, group=TRITON_LAUNCHER) for way in launch_bound)]


def our_topk(way: Way, backend: str | None) -> TopK:
    if way.overridden:
        return torch.topk
    backend = backend if way.group == OWN_CHOICE else "triton"
    return functools.partial(topk, backend=backend) if backend else topk


@contextlib.contextmanager
def our_side(way: Way) -> Iterator[None]:
    """The way's context, with nothing remembered from earlier calls but compiled kernels."""
    dispatch._launchers.clear()
    shortcuts.known.clear()
    launcher = own_launcher() if way.group == TRITON_LAUNCHER else contextlib.nullcontext()
    with way.within(), launcher, override() if way.overridden else contextlib.nullcontext():
        yield


def disagreement(way: Way, backend: str | None, device: str) -> str:
    """Where our first result differs from PyTorch's, as a set in each row, on some of the steps."""
    (ours, inputs), (theirs, _) = (
        way.make(f, device) for f in (our_topk(way, backend), torch.topk)
    )
    some = inputs[:: len(inputs) // 20]
    expected = [theirs(input)[0].sort().values for input in some]
    with our_side(way):
        found = [ours(input)[0].sort().values for input in some]
    return "" if all(map(torch.equal, found, expected)) else "not PyTorch's values"


def pass_us(program: Program) -> float:
    step, inputs = program
    torch.cuda.synchronize()
    start = time.perf_counter()
    for input in inputs:
        step(input)
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / len(inputs)


def warm_up(way: Way, backend: str | None) -> Program:
    program = way.make(our_topk(way, backend), "cuda")
    with our_side(way):
        pass_us(program)
    return program


def measure(way: Way, backend: str | None) -> dict[str, Any]:
    """The two sides take turns, so that a slow spell of the host's hits both."""
    ours, theirs = warm_up(way, backend), way.make(torch.topk, "cuda")
    times = []
    for _ in range(PASSES):
        with way.within():
            baseline = pass_us(theirs)
        with our_side(way):
            times.append((pass_us(ours), baseline))
    medians = map(statistics.median, zip(*times, strict=True))
    result = dict(zip(("ours", "baseline"), medians, strict=True))
    return result | {"problem": disagreement(way, backend, "cuda")}
