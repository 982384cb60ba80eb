"""Device functions for Triton kernels that rank: keys, sorting networks and radix select.

Lessons 12 to 14 build them, the exercises import them, and the Triton backend is made of them.
"""

from course_lib.topk.triton_helpers.bitonic import (
    bitonic_merge,
    bitonic_sort,
    bitonic_topk,
    compare_exchange,
    log2,
    partner,
)
from course_lib.topk.triton_helpers.keys import (
    float_key,
    highest,
    infinity_bits,
    key_type,
    lowest,
    order_key,
    pack,
    unpack_index,
    worst_bits,
)
from course_lib.topk.triton_helpers.radix import (
    compact,
    digit_of,
    find_threshold,
    pivot_digit,
    store_best,
)

__all__ = [
    "bitonic_merge",
    "bitonic_sort",
    "bitonic_topk",
    "compact",
    "compare_exchange",
    "digit_of",
    "find_threshold",
    "float_key",
    "highest",
    "infinity_bits",
    "key_type",
    "log2",
    "lowest",
    "order_key",
    "pack",
    "partner",
    "pivot_digit",
    "store_best",
    "unpack_index",
    "worst_bits",
]
