"""From a schedule's launches to kernels on the GPU, which start with a flat tuple of numbers.

They are started as `torch.compile` starts its own Triton kernels, by a launcher that is part of
PyTorch. Triton's launcher costs more on each call, and up to 3.6 a run of the C compiler besides.
But PyTorch's is private and checks nothing, so any version that we have not read gets Triton's.
"""

from __future__ import annotations

import contextvars
import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import triton

from course_lib.topk.triton_backend.schedule import Buffer, Launch, substitute

CODES = {"i32": "i", "i64": "l", "*": "K"}  # PyTorch's letters for Triton's types
HIDDEN = [("K", 0), ("K", 0)]  # Triton appends two pointers to scratch memory, which none here uses
KNOWN_VERSIONS = (
    torch.__version__.startswith(("2.11.", "2.12.", "2.13.", "2.14."))
    and triton.__version__.startswith(("3.6.", "3.7.", "3.8."))
    and not torch.version.hip
)


def compile_all(launches: Sequence[Launch], known: dict[Buffer, Any]) -> list[Any]:
    """Each launch's compiled variant. Those that are in no cache are compiled side by side."""

    def variant(launch: Launch) -> Any:
        examples = substitute(launch.arguments, lambda buffer: known.get(buffer, buffer))
        return launch.kernel.warmup(*examples, grid=(launch.programs,), num_warps=launch.warps)

    def in_threads() -> list[Any]:
        with ThreadPoolExecutor() as threads, triton.AsyncCompileMode(threads):
            if KNOWN_VERSIONS:  # Triton hashes its own library once: do that while it starts up
                threads.submit(triton.runtime.cache.triton_key)
            return [variant(launch) for launch in reversed(launches)]  # a sort compiles slowest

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
    card: Any = torch.cuda.get_device_properties(gpu)
    return KNOWN_VERSIONS and compiled.metadata.shared < card.shared_memory_per_block_optin


@functools.cache
def loaded(compiled: Any, gpu: int) -> int:
    """The driver's handle for a compiled variant on `gpu`, which must be the current one."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(compiled.kernel)
        file.flush()
        *_, function, _registers, _spills = torch._C._StaticCudaLauncher._load_kernel(
            file.name, compiled.name, compiled.metadata.shared, gpu
        )
    return function


def starter(compiled: Any, programs: int, letters: str, gpu: int) -> Callable[..., None]:
    """A function of (numbers, stream) that launches a compiled variant, unchecked."""
    launch, facts = torch._C._StaticCudaLauncher._launch_kernel, compiled.metadata
    function = loaded(compiled, gpu)
    return functools.partial(
        launch, function, programs, 1, 1, facts.num_warps, facts.shared, letters
    )


def portable_starter(compiled: Any, launch: Launch, places: dict[Any, int]) -> Callable[..., None]:
    """The same by Triton's launcher. It takes all of a call's numbers, to find the addresses."""
    run = compiled[(launch.programs, 1, 1)]

    def start(numbers: tuple[int, ...], stream: int) -> None:
        run(*substitute(launch.arguments, lambda buffer: numbers[places[buffer]]), stream=stream)

    return start
