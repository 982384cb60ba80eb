"""Checks for CuTe DSL exercises: compiled, simulated, and run on the GPU where there is one.

Importing this package loads neither torch nor the DSL, so a catalog module may import it.
"""

from course_lib.teaching.cute_checks.arguments import Output, Scratch
from course_lib.teaching.cute_checks.budgets import (
    bank_conflicts,
    barriers,
    compilations,
    registers,
    requests,
    sectors,
    spills,
)
from course_lib.teaching.cute_checks.device import gpu_runs_dsl, on_gpu
from course_lib.teaching.cute_checks.runner import CuteRunner, HopperRunner
from course_lib.teaching.kernel_checks.comparing import describe_case, same_tensors

__all__ = [
    "CuteRunner",
    "HopperRunner",
    "Output",
    "Scratch",
    "bank_conflicts",
    "barriers",
    "compilations",
    "describe_case",
    "gpu_runs_dsl",
    "on_gpu",
    "registers",
    "requests",
    "same_tensors",
    "sectors",
    "spills",
]
