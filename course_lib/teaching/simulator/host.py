"""`simulate`: one call of a launcher on CPU tensors, and the record of all that it launched."""

from __future__ import annotations

import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from .importing import when_imported
from .run import Run
from .session import Argument, Session, session


def import_dsl() -> tuple[Any, Any]:
    """The modules `cutlass` and `cutlass.cute`, as `import` gives them.

    >>> cutlass, cute = import_dsl()
    >>> cute.__name__
    'cutlass.cute'
    """
    return import_module("cutlass"), import_module("cutlass.cute")


@functools.cache
def simulate_the_dsl_always() -> None:
    """For a machine whose GPU, if any, the DSL cannot use. It may be imported before or after."""

    def capture() -> None:
        from .dsl.capture import capture_always

        capture_always()
        when_imported("torch", lend_a_stream)

    when_imported("cutlass", capture)


def lend_a_stream() -> None:
    """Launchers ask torch for its CUDA stream, and wait for it. With no GPU, torch would raise."""
    cuda: Any = import_module("torch").cuda
    if not cuda.is_available():
        # The two differ, so that a launch which ignores the current stream can be told apart.
        default, current = (
            SimpleNamespace(cuda_stream=n, synchronize=lambda: None) for n in (0, 8)
        )
        cuda.default_stream = lambda device=None: default
        cuda.current_stream = lambda device=None: current
        cuda.synchronize = lambda device=None: None


def simulate(
    function: Any,
    *args: Any,
    seed: int | None = None,
    trace: bool = True,
    keep_going: bool = False,
    patience: float = 1,
) -> Run:
    """Call a launcher, or the one named "module:name", and run its kernels on the CPU.

    Tensors are torch tensors on the CPU, changed in place. A `@cute.jit` launcher gets them as
    `cute.Tensor`s with static layouts, and an ordinary function gets them as they are.

    The first fault raises `KernelFault`; with `keep_going`, races and reads of unwritten memory are
    collected in `Run.faults` instead. `seed` shuffles the order of blocks, warps and atomics.
    Without `trace` the run is faster, and counts only instructions and barriers. `patience`
    multiplies the limits on a launch's threads, its time and a loop's turns.
    """
    function = pkgutil.resolve_name(function) if isinstance(function, str) else function
    with session(seed=seed, trace=trace, keep_going=keep_going, patience=patience) as opened:
        opened.run.result = _call(function, opened, args)
    return opened.run


def _call(function: Callable[..., Any], opened: Session, args: tuple[Any, ...]) -> Any:
    kind, capturing = None, nullcontext[None]()
    if sys.modules.get("cutlass"):  # If it is not loaded, this is no launcher of the DSL's.
        from .dsl import arguments, capture

        kind, capturing = capture.decorator_of(function), capture.capturing()  # type: ignore[assignment]
    if kind == "kernel":
        raise TypeError("a @cute.kernel needs a grid: simulate a @cute.jit that launches it")
    bound = inspect.signature(function).bind_partial(*args)
    for name, value in bound.arguments.items():
        bound.arguments[name] = _admit(opened, name, value)
    with capturing:
        if kind is None:
            with _simulating_triton():
                return function(*bound.args)
        opened.complete = True
        return function(*arguments.for_dsl(function, bound.args, stream=0).values())


def _simulating_triton() -> AbstractContextManager[None]:
    triton = sys.modules.get("triton")
    if not triton or triton.knobs.runtime.interpret:  # Then it compiles nothing.
        return nullcontext()
    from .triton_driver import simulated_gpu

    return simulated_gpu(binaries=True)


def _admit(opened: Session, name: str, value: Any) -> Any:
    """Add the tensors in an argument to the session, and take their marks off."""
    import torch

    from course_lib.interop.readonly import borrow

    if type(value) in (list, tuple):
        return type(value)(_admit(opened, f"{name}{i}", item) for i, item in enumerate(value))
    value = Argument(value) if isinstance(value, torch.Tensor) else value
    if not isinstance(value, Argument):
        return value
    opened.add(name, value)
    return borrow(value.tensor) if value.read_only else value.tensor
