"""How many blocks fit? (write it)

Return how many blocks of `threads` threads an H100's SM holds at once, if each thread
has `registers` and each block `shared_bytes`. Follow the lesson's table. This is the
function that the simulator's occupancy comes from.

Save, then run check("blocks_on_an_sm") in the lesson.
Stuck? Run hint("blocks_on_an_sm").
"""

from __future__ import annotations

from course_lib.layout import WARP_SIZE

# An H100's SM. It is made of four parts, and a warp's registers all come from one of them.
SM_PARTS, REGISTERS_A_PART, MOST_WARPS, MOST_BLOCKS = 4, 16384, 64, 32


SM_SHARED_BYTES, RESERVED_BYTES_A_BLOCK = 228 * 1024, 1024


REGISTER_STEP, SHARED_STEP = 8, 128  # Both are handed out in multiples.


def resident_blocks(threads: int, registers: int, shared_bytes: int) -> int:
    """How many blocks an H100's SM holds at once. `registers` are a thread's.

    >>> resident_blocks(256, 32, 0), resident_blocks(256, 33, 0), resident_blocks(256, 32, 100_000)
    (8, 6, 2)
    """
    raise NotImplementedError
