"""The real DSL: compiling a launcher with no GPU, and running it on one."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from course_lib.teaching.cute_checks.arguments import Scratch, outputs
from course_lib.teaching.machine import gpu_suits_the_dsl, is_installed

TARGET = "sm_90a"  # What a kernel is compiled for where there is no GPU: an H100.


def gpu_runs_dsl(capability: tuple[int, int] = (8, 0)) -> bool:
    """Whether the DSL is installed, and there is a GPU that is new enough for it."""
    return is_installed("cutlass") and gpu_suits_the_dsl()


def _for_dsl(function: Any, args: tuple[Any, ...], *, fake: bool) -> dict[str, Any]:
    """The arguments by name, in the forms that `simulate` models: static layouts, or pointers."""
    import cuda.bindings.driver as cuda
    import cutlass
    import torch
    from cutlass.cute import runtime

    from course_lib.interop.readonly import ConstDLPackWrapper, const_address
    from course_lib.teaching.simulator.host import ELEMENT_TYPES, alignment_of, stream_argument

    def convert(value: Any, annotation: str) -> Any:
        if type(value) in (list, tuple):
            return type(value)(convert(item, annotation) for item in value)
        if not isinstance(value, torch.Tensor):
            return value
        dtype, alignment = getattr(cutlass, ELEMENT_TYPES[str(value.dtype)]), alignment_of(value)
        if "Pointer" in annotation:
            return runtime.make_ptr(
                dtype, const_address(value), cutlass.AddressSpace.gmem, alignment
            )
        if fake:
            shape = tuple(value.shape)
            return runtime.make_fake_tensor(dtype, shape, value.stride(), assumed_align=alignment)
        return runtime.from_dlpack(ConstDLPackWrapper(value), assumed_align=alignment)

    if fake:
        stream = runtime.make_fake_stream()
    else:
        stream = cuda.CUstream(torch.cuda.current_stream().cuda_stream)
    signature = inspect.signature(function)
    bound = signature.bind(*args, **stream_argument(function, args, stream))
    bound.apply_defaults()
    return {
        name: convert(value, str(signature.parameters[name].annotation))
        for name, value in bound.arguments.items()
    }


def compile_only(function: Any, *args: Any, options: str = "") -> Any:
    """Compile a `@cute.jit` function for an H100, given CPU tensors like those it will get."""
    import cutlass.cute as cute

    made = tuple(a.make("cpu") if isinstance(a, Scratch) else a for a in args)
    arguments = _for_dsl(function, made, fake=True).values()
    return cute.compile(function, *arguments, options=f"--gpu-arch {TARGET} {options}".strip())


def on_gpu(function: Any, *args: Any) -> Callable[..., None]:
    """Compile a `@cute.jit` function, or its "module:name", for these CUDA tensors.

    Returns a function that launches it on the same arguments, or on others of the same shapes.
    A parameter called `stream` gets torch's current stream, so the launch can be timed in a graph.
    """
    import cutlass.cute as cute

    function = pkgutil.resolve_name(function) if isinstance(function, str) else function
    compiled = cute.compile(function, *_for_dsl(function, args, fake=False).values())
    parameters = inspect.signature(function).parameters

    def launch(*others: Any) -> None:
        given = _for_dsl(function, (*others, *args[len(others) :]), fake=False)
        compiled(*(v for k, v in given.items() if "Constexpr" not in str(parameters[k].annotation)))

    return launch


def launch_on_gpu(function: Any, *args: Any) -> Any:
    """Copy a case to the GPU, run it there, and bring its outputs back."""
    import torch

    from course_lib.teaching.kernel_checks.tensors import copy_to

    made = [a.make("cuda") if isinstance(a, Scratch) else copy_to("cuda", a) for a in args]
    on_gpu(function, *made)()
    torch.cuda.synchronize()
    return outputs(args, made)
