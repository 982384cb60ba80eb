"""Running a `@cute.jit` launcher on a real GPU."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from course_lib.teaching.cute_checks.arguments import Scratch, outputs
from course_lib.teaching.machine import gpu_suits_the_dsl, is_installed


def gpu_runs_dsl(capability: tuple[int, int] = (8, 0)) -> bool:
    """Whether the DSL is installed, and there is a GPU of at least this compute capability."""
    if not (is_installed("cutlass") and gpu_suits_the_dsl()):
        return False
    import torch

    return torch.cuda.get_device_capability() >= capability


def off_the_default_stream() -> AbstractContextManager[object]:
    """Make another stream the current one. With no GPU, the simulator's stand-in is one already."""
    import torch

    return torch.cuda.stream(torch.cuda.Stream()) if torch.cuda.is_available() else nullcontext()


def on_gpu(function: Any, *args: Any) -> Callable[..., None]:
    """Compile a `@cute.jit` function, or its "module:name", for these CUDA tensors.

    Returns a function that launches it on the same arguments, or on others of the same shapes.
    A parameter called `stream` gets torch's current stream, so the launch can be timed in a graph.
    """
    import cutlass.cute as cute
    import torch

    from course_lib.teaching.simulator.dsl.arguments import at_run_time, for_dsl

    function = pkgutil.resolve_name(function) if isinstance(function, str) else function

    def arguments(*others: Any) -> dict[str, Any]:
        stream = torch.cuda.current_stream().cuda_stream
        return for_dsl(function, (*others, *args[len(others) :]), stream)

    def launch(*others: Any) -> None:
        compiled(*at_run_time(function, arguments(*others)).values())

    compiled = cute.compile(function, *arguments().values())
    return launch


def launch_on_gpu(function: Any, *args: Any) -> Any:
    """Copy a case to the GPU, run it there, and bring its outputs back."""
    import torch

    from course_lib.teaching.kernel_checks.tensors import copy_to
    from course_lib.teaching.simulator.dsl.capture import decorator_of

    made = [a.make("cuda") if isinstance(a, Scratch) else copy_to("cuda", a) for a in args]
    result = on_gpu(function, *made)() if decorator_of(function) else function(*made)
    torch.cuda.synchronize()
    return outputs(args, made, result)
