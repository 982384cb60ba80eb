"""Device functions for CuTe kernels that rank: keys, and the instructions of a warp or cluster.

The exercises of lessons 16 to 19 import them, and so does the CuTe backend.
"""

from course_lib.topk.cute_helpers.instructions import (
    atomic_add,
    ballot,
    cluster_arrive,
    cluster_wait,
    count_bits,
    highest_bit,
    let_next_kernel_start,
    load_vector,
    read_remote,
    shuffle,
    shuffle_up,
    shuffle_xor,
    wait_for_earlier_kernels,
    warp_max,
    warp_min,
    warp_sum,
)
from course_lib.topk.cute_helpers.keys import (
    LOWEST_KEY,
    best_key,
    bits_of,
    floor_of,
    index_in,
    key_in,
    key_of,
    pack,
)

__all__ = [
    "LOWEST_KEY",
    "atomic_add",
    "ballot",
    "best_key",
    "bits_of",
    "cluster_arrive",
    "cluster_wait",
    "count_bits",
    "floor_of",
    "highest_bit",
    "index_in",
    "key_in",
    "key_of",
    "let_next_kernel_start",
    "load_vector",
    "pack",
    "read_remote",
    "shuffle",
    "shuffle_up",
    "shuffle_xor",
    "wait_for_earlier_kernels",
    "warp_max",
    "warp_min",
    "warp_sum",
]
