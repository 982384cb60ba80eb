"""How many blocks fit? (solution)

Everything is handed out whole: warps to a part, and blocks to the SM. So occupancy falls
in steps, and one register more, 33 for 32, can cost a quarter of the warps.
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
    a_warp = _round_up(max(registers, 1), REGISTER_STEP) * WARP_SIZE
    warps = min(MOST_WARPS, REGISTERS_A_PART // a_warp * SM_PARTS)
    shared = _round_up(shared_bytes, SHARED_STEP) + RESERVED_BYTES_A_BLOCK
    return min(MOST_BLOCKS, warps // _warps(threads), SM_SHARED_BYTES // shared)


def _warps(threads: int) -> int:
    return -(-threads // WARP_SIZE)


def _round_up(n: int, step: int) -> int:
    return n + -n % step
