"""What the checks of lessons 23 and 24 share: operands, and demands on the compiled kernel."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from course_lib.teaching.catalog import Budget, Exercise
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.cute_checks import Output, describe_case, same_tensors
from course_lib.teaching.kernel_checks.budgets import traffic_budget

if TYPE_CHECKING:
    from torch import Tensor

GEMM = "course_lib.examples.gemm"


def operands(m: int, n: int, k: int) -> tuple[Tensor, Tensor]:
    """A and B. They hold small integers, so float32 adds their products exactly in any order."""
    import torch

    generator = torch.Generator().manual_seed(m * n + k)
    both = torch.randint(-9, 10, (m + n, k), generator=generator).bfloat16()
    return both[:m].clone(), both[m:].clone()


def gemm_case(m: int, n: int, k: int, *options: Any) -> tuple[Any, ...]:
    return *operands(m, n, k), Output((m, n), "bfloat16"), *options


def product(a: Tensor, b: Tensor, *_: Any) -> Tensor:
    return (a.float() @ b.float().T).bfloat16()


def gemm_exercise(name: str, **fields: Any) -> Exercise:
    fields = {"reference": product} | fields
    return Exercise(name, same=same_tensors, describe=describe_case, **fields)


def compiled_to(pattern: str, otherwise: str, present: bool = True) -> Budget:
    """Demand that every kernel's PTX has a match for `pattern`, or that none has."""

    def measure(run: Any) -> int:
        if any(bool(re.search(pattern, launch.ptx)) != present for launch in run.launches):
            raise Failed(otherwise, kind=pattern)
        return 0

    return traffic_budget("kernels of the wrong kind", 0, measure)
