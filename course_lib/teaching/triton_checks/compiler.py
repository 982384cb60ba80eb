"""Triton's compiler, on a machine that need not have a GPU: its binaries, and its complaints."""

from __future__ import annotations

import linecache
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler.errors import CompilationError

from course_lib.teaching.checking.learner_code import causes, clip
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.simulator.triton_driver import simulated_gpu
from course_lib.teaching.triton_checks.advice import advised
from course_lib.teaching.triton_trace.launches import Launch

H100 = GPUTarget("cuda", 90, 32)


def compile_launch(launch: Launch, target: GPUTarget = H100) -> Any:
    """The compiled kernel of a traced launch, binary included. `.asm["ptx"]` is its assembly.

    >>> import torch
    >>> from course_lib.examples.first_kernels import scale
    >>> from course_lib.teaching.triton_checks import trace
    >>> with trace() as traced:
    ...     _ = scale(torch.ones(4), 2.0)
    >>> "mul.f32" in compile_launch(traced.launches[0]).asm["ptx"]
    True
    """
    with simulated_gpu(binaries=True):
        return triton.compile(launch.dispatch.source, target, launch.dispatch.options)


def refusal(error: CompilationError, path: str) -> Failed:
    """The innermost reason, at the innermost of the learner's lines."""
    text = "".join(linecache.getlines(path))
    reason, line = "", None
    for cause in causes(error):
        if not isinstance(cause, CompilationError):
            reason = f"{type(cause).__name__}: {cause}"
            continue
        reason = cause.error_message or reason
        start = text.find(cause.src.rstrip()) if cause.src else -1
        if start >= 0 and hasattr(cause.node, "lineno"):
            line = text.count("\n", 0, start) + cause.node.lineno
    written = linecache.getline(path, line or 0).strip()
    message = advised(f"Triton cannot compile your kernel. {clip(reason)}", written)
    failure = Failed(message, kind=f"compiler: {reason}", line=line)
    if written == "raise NotImplementedError":  # The stub's, which the checker knows by this cause.
        failure.__cause__ = NotImplementedError()
    return failure
