"""Torch's tensors as the arguments of a `@cute.jit` launcher, alike on a GPU and off it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from cuda.bindings.driver import CUstream
from cutlass import cute
from cutlass.cute.runtime import from_dlpack

from course_lib.interop.readonly import ConstDLPackWrapper, const_address

WIDEST_ACCESS = 16  # Bytes.


def alignment_of(tensor: torch.Tensor) -> int:
    """What the compiler is told: 16 bytes if the tensor starts on such a boundary."""
    return tensor.element_size() if const_address(tensor) % WIDEST_ACCESS else WIDEST_ACCESS


def for_dsl(function: Any, args: Sequence[Any], stream: int) -> dict[str, Any]:
    """All the arguments, by name. A parameter called `stream` that was left out is filled in.

    A tensor gets a static layout, or is only a pointer if its parameter is a `cute.Pointer`.
    """
    signature = inspect.signature(function)
    left_out = list(signature.parameters)[len(args) :]
    bound = signature.bind(*args, **({"stream": CUstream(stream)} if "stream" in left_out else {}))
    bound.apply_defaults()
    return {
        name: _convert(name, value, "Pointer" in str(signature.parameters[name].annotation))
        for name, value in bound.arguments.items()
    }


def at_run_time(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a launcher's arguments that it still takes once it is compiled."""
    parameters = inspect.signature(function).parameters
    return {k: v for k, v in arguments.items() if "Constexpr" not in str(parameters[k].annotation)}


def compiled_once_a_shape(function: Any) -> Callable[..., None]:
    """An ordinary function that launches `function` on CPU tensors, and keeps what it compiles.

    It does not notice if a global that the kernel reads is changed.
    """
    compiled: dict[str, Any] = {}

    def launch(*args: Any) -> None:
        given = for_dsl(function, args, torch.cuda.current_stream().cuda_stream)
        variable = at_run_time(function, given)
        fixed = [value for name, value in given.items() if name not in variable]
        if (key := repr([_kind(args), fixed])) not in compiled:
            compiled[key] = cute.compile(function, *given.values())
        compiled[key](*variable.values())

    launch.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return launch


def _kind(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, value.stride(), alignment_of(value)
    return list(map(_kind, value)) if isinstance(value, list | tuple) else type(value)


def _convert(name: str, value: Any, as_pointer: bool) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_convert(name, item, as_pointer) for item in value)
    if not isinstance(value, torch.Tensor):
        return value
    if value.is_complex():
        raise TypeError(f"the CuTe DSL takes tensors of real numbers; `{name}` is {value.dtype}")
    tensor = from_dlpack(ConstDLPackWrapper(value), assumed_align=alignment_of(value))
    return tensor.iterator if as_pointer else tensor
