"""The matrices that lessons 23 and 24 multiply, and how a product is timed."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

SIZE = 4096  # M, N and K of every stored time whose cell names no other shape


def matrices(m: int = SIZE, n: int = SIZE, k: int = SIZE, device: str = "cuda") -> list[Tensor]:
    """Random bfloat16 A (m, k), B (n, k) and C (m, n)."""
    import torch

    return [torch.randn(shape, device=device).bfloat16() for shape in ((m, k), (n, k), (m, n))]


def rested_us(call: Callable[[Tensor], Any], a: Tensor) -> float:
    """Time a call after a pause: products draw so much power that a busy card lowers its clock."""
    from course_lib.teaching.stopwatch import graph_us

    time.sleep(0.2)
    return graph_us(call, a)
