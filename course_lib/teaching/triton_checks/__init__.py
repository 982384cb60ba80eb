"""Checks for Triton exercises, and `trace`, which shows what a kernel does to memory.

Importing this package loads neither torch nor Triton, so a catalog module may import it.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from course_lib.teaching.kernel_checks.budgets import traffic_budget
from course_lib.teaching.kernel_checks.comparing import close_tensors, describe_case, same_tensors
from course_lib.teaching.triton_checks.budgets import bytes_copied, passes
from course_lib.teaching.triton_checks.runner import TritonRunner

if TYPE_CHECKING:
    from course_lib.teaching.triton_checks.compiler import compile_launch
    from course_lib.teaching.triton_checks.interpreter import trace
    from course_lib.teaching.triton_checks.records import KernelFault, Trace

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
    "trace",
    "traffic_budget",
]

_HEAVY = {
    "KernelFault": "records",
    "Trace": "records",
    "compile_launch": "compiler",
    "trace": "interpreter",
}


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HEAVY[name]}"), name)
