"""A call's options, and the numbers on which the reference and the kernels agree."""

import math
from typing import NamedTuple

from torch import Tensor

WEIGHT_BITS = 38  # the best token weighs 2^38, so that a whole row's mass fits in 63 bits
LARGEST_VOCABULARY = 2**24
TILE = 4096  # logits that a block reads in a pass by the whole card
FIELDS = 5  # 64-bit words in which those passes sum up a row
LOG2_E = math.log2(math.e)
LARGEST_SCALE = 3e38  # of log2(e) / temperature: finite, so that 0 times it is 0
# In fp32, 0.6 is a little over 3/5. This much less, it keeps three of five equal tokens, not four.
TOP_P_SLACK = 1 - 2**-23


class Settings(NamedTuple):
    """Each is a number, or a contiguous tensor with one for each row: fp32, or for k an integer."""

    temperature: float | Tensor
    top_k: int | Tensor
    top_p: float | Tensor
    min_p: float | Tensor
    uniforms: Tensor


class Variant(NamedTuple):
    """What is fixed when the kernels are compiled."""

    dtype: str  # of the logits, by its name in the DSL
    threads: int  # that draw for a row: a power of two up to 1,024
    dependent: bool
