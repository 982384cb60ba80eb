"""The floor under every kernel: this card's read bandwidth, and the time of a trivial kernel."""

import functools
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from course_lib.teaching import stopwatch

__all__ = ["measure"]


@triton.jit
def read_kernel(x: tl.tensor, out: tl.tensor, BLOCK: tl.constexpr) -> None:
    block = tl.program_id(0)
    tl.store(out + block, tl.max(tl.load(x + block * BLOCK + tl.arange(0, BLOCK))))


def measure() -> dict[str, Any]:
    """The card and versions, with the two figures that make its floor."""
    big, out = torch.randn(1 << 29, device="cuda"), torch.empty(1 << 17, device="cuda")

    def read(x: Tensor, block: int) -> None:
        read_kernel[(len(x) // block,)](x, out, block)

    read_us = min(
        stopwatch.graph_us(functools.partial(read, block=block), [big] * 10)
        for block in (4096, 16384)
    )
    trivial_us = stopwatch.graph_us(functools.partial(read, block=1), [big[:1]] * 1000)
    return stopwatch.machine() | {
        "read_gb_per_s": round(big.nbytes / read_us / 1e3, 1),
        "trivial_us": round(trivial_us, 3),
    }
