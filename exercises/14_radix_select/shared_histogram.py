"""Count with many blocks (write it)

Each program has TILE of the n keys. Count their top digits, `digit_of(keys, 0)`,
into `histogram`: 256 counts that start at zero and that all programs share.

Save, then run check("shared_histogram") in the lesson.
Stuck? Run hint("shared_histogram").
"""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper
from course_lib.topk.triton_helpers import digit_of


@triton.jit
def top_byte_kernel(keys: tl.const, histogram: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    """Add the top digits of this program's TILE keys, of n in all, to the 256 shared counts."""
    raise NotImplementedError


def top_byte_histogram(keys: torch.Tensor, tile: int = 1024) -> torch.Tensor:
    """How many keys have each top digit, counted by one program for every `tile` keys."""
    histogram = torch.zeros(256, dtype=torch.int32, device=keys.device)
    grid = (triton.cdiv(len(keys), tile),)
    top_byte_kernel[grid](ConstTensorWrapper(keys), histogram, len(keys), tile)
    return histogram
