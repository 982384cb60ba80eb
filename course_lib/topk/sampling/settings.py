"""A call's options, and the numbers on which the reference, the host and the kernels agree."""

import math
from typing import NamedTuple

from torch import Tensor

from course_lib.topk.cute_backend.variants import WARP, Select
from course_lib.topk.formats import VECTOR_BYTES

WEIGHT_BITS = 31  # the best token weighs 2^31: shared memory adds 32 bits at a time
LARGEST_VOCABULARY = 2**24
LOG2_E = math.log2(math.e)
SCALES = 1e-30, 1e30  # log2(e) / temperature is kept between these, so no product is 0 times inf
# In fp32, 0.6 is a little over 3/5. This much less, it keeps three of five equal tokens, not four.
TOP_P_SLACK = 1 - 2**-23

BINS = 1024  # in the histogram of mass: a warp searches 32 groups of 32
LISTED = 512  # candidates that are compared one with another, at most


class Settings(NamedTuple):
    """Each is a number, or a contiguous tensor with one for each row: fp32, or for k an integer."""

    temperature: float | Tensor
    top_k: int | Tensor
    top_p: float | Tensor
    min_p: float | Tensor
    uniforms: Tensor | None  # None until they are drawn


class Variant(NamedTuple):
    """What is fixed when the kernel is compiled."""

    team: Select  # the threads that share a row
    winners: int = 0  # room for so many, a power of two, if they first try `topk`'s steps
    vectors: int = 2  # that a thread takes at a time, in a pass over the row
    resident: int = 1024  # threads in an SM, which limits their registers

    @property
    def tile_bytes(self) -> int:
        """In each block."""
        return VECTOR_BYTES * self.vectors * self.team.threads

    @property
    def drawers(self) -> int:
        """Threads that draw from the winners. One warp needs no barrier."""
        return WARP if self.winners <= 4 * WARP else min(self.winners, self.team.threads)
