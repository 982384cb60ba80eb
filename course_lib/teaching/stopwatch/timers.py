"""The one timer behind every figure in the lessons and the benchmarks.

A kernel is timed inside a CUDA graph, which leaves out Python and the launch. The graph calls it
on a rotation of inputs that together exceed twice the L2 cache, so each call reads from memory.
"""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any, TypeVar

import torch
from torch import Tensor

from course_lib.garbage_collection import no_collections

T = TypeVar("T")

FEWEST_LAUNCHES = 20  # in one graph, so that starting the graph is a small part of a replay
MOST_COPIES = 4096  # inputs under about 25 KB would need more to leave the L2, and stay in it


def same_layout_copy(input: Tensor) -> Tensor:
    """A copy in new memory with the same strides and offset; `clone` would close the gaps.

    >>> import torch
    >>> same_layout_copy(torch.zeros(4, 6)[:, ::2]).stride()
    (6, 2)
    """
    storage = input.untyped_storage().clone()
    return input.new_empty(0).set_(storage, input.storage_offset(), input.shape, input.stride())


def rotation(input: Tensor, fewest: int = FEWEST_LAUNCHES, most: int = MOST_COPIES) -> list[Tensor]:
    """The inputs of one graph: `input` and copies of it, repeated to at least `fewest` calls."""
    l2_bytes = torch.cuda.get_device_properties(input.device).L2_cache_size
    count = min(max(2, 2 * l2_bytes // max(input.nbytes, 1) + 1), most)
    copies = [input, *(same_layout_copy(input) for _ in range(count - 1))]
    return copies * -(-fewest // count)


def capture(
    call: Callable[[T], Any], inputs: Sequence[T]
) -> tuple[torch.cuda.CUDAGraph, list[Any]]:
    """A graph of one call for each input, and the outputs: kept, so that none shares memory."""
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()  # earlier graphs' memory, which nothing can reclaim during a capture
    with torch.cuda.stream(torch.cuda.Stream()):  # the default stream cannot be captured
        call(inputs[0])  # compiles, which must not happen during the capture
        torch.cuda.synchronize()
        with no_collections():  # unloading an old kernel would spoil the capture
            graph.capture_begin()
            try:
                outputs = [call(input) for input in inputs]
            finally:
                graph.capture_end()
    return graph, outputs


def replay_us(graph: torch.cuda.CUDAGraph, launches: int, budget_ms: float = 40) -> list[float]:
    """Microseconds a launch, in each of the 3 to 25 replays that fit in about `budget_ms`."""

    def replays_ms(count: int) -> list[float]:
        events = [torch.cuda.Event(enable_timing=True) for _ in range(count + 1)]
        graph.replay()  # untimed: keeps the GPU busy while the first timed one is queued
        events[0].record()
        for event in events[1:]:
            graph.replay()
            event.record()
        torch.cuda.synchronize()
        return [start.elapsed_time(end) for start, end in itertools.pairwise(events)]

    count = min(25, max(3, int(budget_ms / replays_ms(1)[0])))
    return [1000 * ms / launches for ms in replays_ms(count)]


def graph_us(
    call: Callable[[Tensor], Any], input: Tensor | Sequence[Tensor], budget_ms: float = 40
) -> float:
    """The median GPU time of `call(input)` in microseconds. A list is a ready-made rotation."""
    inputs = rotation(input) if isinstance(input, Tensor) else input
    graph, _outputs = capture(call, inputs)
    return statistics.median(replay_us(graph, len(inputs), budget_ms))


def between_us(
    call: Callable[[Tensor], Any], inputs: Sequence[Tensor], budget_ms: float = 40
) -> float:
    """The microseconds that `call` adds to a chain of ordinary kernels, as in a model.

    Calls that follow each other can overlap by dependent launch. Here a tiny kernel parts them.
    """
    tally = torch.zeros(1, device=inputs[0].device)
    with_calls = graph_us(lambda input: (tally.add_(1), call(input)), inputs, budget_ms)
    return with_calls - graph_us(lambda _: tally.add_(1), inputs, budget_ms)


def eager_us(call: Callable[[T], Any], input: T, calls: int = 100, repeats: int = 5) -> float:
    """The median wall time of `call(input)` with no graph: the larger of host and GPU time.

    This one also works with no GPU.
    """

    def now() -> float:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()

    call(input)
    samples = []
    for _ in range(repeats):
        start = now()
        for _ in range(calls):
            call(input)
        samples.append(1e6 * (now() - start) / calls)
    return statistics.median(samples)


def machine() -> dict[str, str]:
    """The card and the versions, to be stored beside every measurement."""
    found = {"device": torch.cuda.get_device_name(), "torch": str(torch.__version__)}
    for name, package in (("triton", "triton"), ("cute_dsl", "nvidia-cutlass-dsl")):
        try:
            found[name] = metadata.version(package)
        except metadata.PackageNotFoundError:
            found[name] = "not installed"
    return found
