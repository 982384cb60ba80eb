"""From a schedule's launches to kernels on the GPU, which start from a flat tuple of numbers.

They are started as `torch.compile` starts its own Triton kernels, by a launcher that is part of
PyTorch: docs/benchmarks.md has what that saves. But it is private and checks nothing, so any
version that we have not read gets Triton's own.
"""

from __future__ import annotations

import contextvars
import functools
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from typing import Any

import torch
import triton

from course_lib.topk.torch_compat import StaticCudaLauncher
from course_lib.topk.triton_backend.schedule import OPTIONS, Buffer, Launch, Schedule, Size

CODES = {"i32": "i", "i64": "l", "*": "K"}  # PyTorch's letters for Triton's types
HIDDEN = [("K", 0), ("K", 0)]  # Triton appends two pointers to scratch memory, which none here uses
KNOWN_VERSIONS = (
    StaticCudaLauncher is not None
    and torch.__version__.startswith(("2.11.", "2.12.", "2.13.", "2.14."))
    and triton.__version__.startswith(("3.6.", "3.7.", "3.8."))
    and not torch.version.hip
)

Numbers = tuple[int, ...]
Start = Callable[[int, Numbers, int], None]  # programs, a call's numbers, and the stream
PlaceOf = Callable[[Buffer | int], int]  # where an argument stands among a call's numbers


def compile_all(schedule: Schedule) -> list[Any]:
    """Each launch's compiled variant. Those that are in no cache are compiled side by side."""

    def variant(launch: Launch) -> Any:
        examples = schedule.arguments_of(launch, lambda buffer: buffer)
        return launch.kernel.warmup(*examples, grid=(1,), num_warps=launch.warps, **OPTIONS)

    def in_threads() -> list[Any]:
        with ThreadPoolExecutor() as threads, triton.AsyncCompileMode(threads):
            if KNOWN_VERSIONS and not loaded.cache_info().currsize:
                threads.submit(triton.runtime.cache.triton_key)  # its hash of itself, made once
            return [variant(one) for one in reversed(schedule.launches)]  # a sort compiles slowest

    found = contextvars.Context().run(in_threads)  # the mode cannot nest in a caller's own
    return [one.result() if isinstance(one, triton.FutureKernel) else one for one in found[::-1]]


def parameters(compiled: Any, arguments: tuple[Any, ...]) -> list[tuple[str, Any]]:
    """The letter and the argument for each parameter that is left when the constants are gone."""

    def walk(kind: Any, argument: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(kind, tuple):
            for pair in zip(kind, argument, strict=True):
                yield from walk(*pair)
        elif kind != "constexpr":
            yield CODES["*" if kind.startswith("*") else kind], argument

    return [*walk(tuple(compiled.src.signature.values()), arguments), *HIDDEN]


def torch_can_start(compiled: Any, gpu: int) -> bool:
    """PyTorch's launcher refuses a kernel that takes all of the shared memory, as on a T4."""
    if not KNOWN_VERSIONS:
        return False
    card: Any = torch.cuda.get_device_properties(gpu)
    return bool(compiled.metadata.shared < card.shared_memory_per_block_optin)


@functools.cache
def loaded(compiled: Any, gpu: int) -> int:
    """The driver's handle for a compiled variant on `gpu`, which must be the current one."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(compiled.kernel)
        file.flush()
        *_, function, _registers, _spills = StaticCudaLauncher._load_kernel(
            file.name, compiled.name, compiled.metadata.shared, gpu
        )
    return int(function)


def starter(compiled: Any, launch: Launch, place_of: PlaceOf, device: torch.device) -> Start:
    """A function that launches a compiled variant, unchecked."""
    if not torch_can_start(compiled, device.index):
        arguments = picker(launch.arguments, place_of)
        return lambda programs, numbers, stream: compiled[programs, 1, 1](
            *arguments(numbers), stream=stream
        )
    letters, passed = zip(*parameters(compiled, launch.arguments), strict=True)
    kinds, pick = "".join(letters), itemgetter(*map(place_of, passed))
    start, function = StaticCudaLauncher._launch_kernel, loaded(compiled, device.index)
    warps, shared = compiled.metadata.num_warps, compiled.metadata.shared
    return lambda programs, numbers, stream: start(
        function, programs, 1, 1, warps, shared, kinds, pick(numbers), stream
    )


def picker(argument: Any, place_of: PlaceOf) -> Callable[[Numbers], Any]:
    """A function from a call's numbers to an argument as Triton's launcher takes it."""
    if isinstance(argument, tuple):
        parts = [picker(part, place_of) for part in argument]
        return lambda numbers: tuple([part(numbers) for part in parts])
    if isinstance(argument, (Buffer, Size)):
        return itemgetter(place_of(argument))
    return lambda _: argument
