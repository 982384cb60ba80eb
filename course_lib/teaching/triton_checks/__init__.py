"""Checks for Triton exercises, and `trace`, which shows what a kernel does to memory.

Importing this package loads neither torch nor Triton, so a lesson's exercises may import it.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from course_lib.teaching.kernel_checks.budgets import traffic_budget
from course_lib.teaching.kernel_checks.comparing import close_tensors, describe_case, same_tensors
from course_lib.teaching.triton_checks.budgets import bytes_copied, passes
from course_lib.teaching.triton_checks.runner import TritonRunner

if TYPE_CHECKING:
    from course_lib.teaching.simulator.faults import KernelFault
    from course_lib.teaching.simulator.triton_driver import simulated_gpu
    from course_lib.teaching.triton_checks.compiler import compile_launch
    from course_lib.teaching.triton_trace.records import Trace
    from course_lib.teaching.triton_trace.tracing import trace

__all__ = [
    "KernelFault",
    "Trace",
    "TritonRunner",
    "bytes_copied",
    "close_tensors",
    "compile_launch",
    "describe_case",
    "passes",
    "same_tensors",
    "simulated_gpu",
    "trace",
    "traffic_budget",
]

_HEAVY = {
    "KernelFault": "simulator.faults",
    "Trace": "triton_trace.records",
    "compile_launch": "triton_checks.compiler",
    "simulated_gpu": "simulator.triton_driver",
    "trace": "triton_trace.tracing",
}


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"course_lib.teaching.{_HEAVY[name]}"), name)
