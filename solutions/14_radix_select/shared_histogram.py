"""Count with many blocks (solution)

Integer addition gives the same total in any order, so the histogram is the same
on every run although the programs are not. Counting the tile first makes it one
atomic a bin, where an atomic for each key would queue at the few popular bins.
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import digit_of


@triton.jit
def top_byte_kernel(keys: tl.const, histogram: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    """Add the top digits of this program's TILE keys, of n in all, to the 256 shared counts."""
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    digits = digit_of(tl.load(keys + i, mask=i < n, other=0), 0)
    counts = tl.histogram(digits, 256, mask=i < n)
    tl.atomic_add(histogram + tl.arange(0, 256), counts, mask=counts > 0, sem="relaxed")


def top_byte_histogram(keys: torch.Tensor, tile: int = 1024) -> torch.Tensor:
    """How many keys have each top digit, counted by one program for every `tile` keys."""
    histogram = torch.zeros(256, dtype=torch.int32, device=keys.device)
    grid = (triton.cdiv(len(keys), tile),)
    top_byte_kernel[grid](ConstTensorWrapper(keys), histogram, len(keys), tile)
    return histogram
