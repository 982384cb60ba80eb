"""What a kernel's binary asks of an SM, and how many of its blocks therefore fit on one.

PTX has as many registers as it likes. The real number is chosen by the assembler, which notes it
in the cubin, an ELF file.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from course_lib.layout import WARP_SIZE

# An H100's SM. It is made of four parts, and a warp's registers all come from one of them.
SM_PARTS, REGISTERS_A_PART, MOST_WARPS, MOST_BLOCKS = 4, 16384, 64, 32
SM_SHARED_BYTES, RESERVED_BYTES_A_BLOCK = 228 * 1024, 1024
REGISTER_STEP, SHARED_STEP = 8, 128  # Both are handed out in multiples.

REGISTER_COUNT, FRAME_SIZE = 0x2F, 0x11  # The codes of two notes in the section `.nv.info`.
SIZED = 4  # The format of a note whose header is followed by data.


class Resources(NamedTuple):
    """What each thread of a kernel holds."""

    registers: int
    spills: int  # Bytes of local memory: spilled registers, and arrays indexed at run time.

    @staticmethod
    def of(cubin: bytes, entry: str) -> Resources:
        sections = _sections(cubin)
        symbols = struct.iter_unpack("<I20x", sections[".symtab"])
        symbol = [_string(sections[".strtab"], name) for (name,) in symbols].index(entry)
        notes = {code: value for code, of, value in _notes(sections[".nv.info"]) if of == symbol}
        return Resources(notes[REGISTER_COUNT], notes.get(FRAME_SIZE, 0))


def resident_blocks(threads: int, registers: int, shared_bytes: int) -> int:
    """How many blocks an H100's SM holds at once. `registers` are a thread's.

    >>> resident_blocks(256, 32, 0), resident_blocks(256, 33, 0), resident_blocks(256, 32, 100_000)
    (8, 6, 2)
    """
    a_warp = _round_up(max(registers, 1), REGISTER_STEP) * WARP_SIZE
    warps = min(MOST_WARPS, REGISTERS_A_PART // a_warp * SM_PARTS)
    shared = _round_up(shared_bytes, SHARED_STEP) + RESERVED_BYTES_A_BLOCK
    return min(MOST_BLOCKS, warps // _warps(threads), SM_SHARED_BYTES // shared)


def occupancy(threads: int, registers: int, shared_bytes: int) -> float:
    """The share of an SM's 64 places for warps that such blocks can fill.

    >>> occupancy(256, 32, 0), occupancy(32, 32, 0), occupancy(128, 255, 0)
    (1.0, 0.5, 0.125)
    """
    return resident_blocks(threads, registers, shared_bytes) * _warps(threads) / MOST_WARPS


def _warps(threads: int) -> int:
    return -(-threads // WARP_SIZE)


def _round_up(n: int, step: int) -> int:
    return n + -n % step


def _string(table: bytes, start: int) -> str:
    return table[start : table.index(0, start)].decode()


def _sections(elf: bytes) -> dict[str, bytes]:
    first, size, count, names = struct.unpack_from("<40xQ10xHHH", elf)
    headers = [struct.unpack_from("<I20xQQ", elf, first + i * size) for i in range(count)]
    contents = [(name, elf[start : start + length]) for name, start, length in headers]
    return {_string(contents[names][1], name): data for name, data in contents}


def _notes(section: bytes) -> Iterator[tuple[int, int, int]]:
    """The notes that give a number for a function: their code, its symbol, and the number."""
    while section:
        form, code, size = struct.unpack_from("<BBH", section)
        size *= form == SIZED
        if size == 8:
            yield (code, *struct.unpack_from("<II", section, 4))
        section = section[4 + size :]
