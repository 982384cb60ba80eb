"""Where a block's arrays lie in its shared memory, and so how many survivors it has room for.

    notes and histogram | the tile, and later the counting sort | the list of survivors

A survivor takes 8 bytes in the list, and 8 more once it is sorted. Both arrays are as long as the
launch asks for, so each comes last in its part.
"""

from typing import Any, NamedTuple

from course_lib.topk.formats import VECTOR_BYTES

from .variants import LINE_BYTES, RIVALS, Select


class Offsets(NamedTuple):
    """In bytes. `team.Shared` says what the arrays are for."""

    board: int
    coarse: int
    tile: int
    inbox: int
    ends: int
    binned: int
    tile_end: int


def whole_lines(size: Any) -> Any:
    return (size + LINE_BYTES - 1) & -LINE_BYTES


def offsets(config: Select) -> Offsets:
    threads, alone = config.threads, config.blocks == 1
    board = 48 if alone else 80 + VECTOR_BYTES * config.blocks
    coarse = board + max(16, 8 * config.warps)
    # A tile that starts on a cache line fills a tenth faster than one that is 16 bytes off.
    tile = whole_lines(coarse + 4 * config.coarse + 16)
    inbox = tile + VECTOR_BYTES * threads
    # A lone block's scatter leaves each bin's end in `counts`, so they serve as its `starts`.
    ends = tile if alone else inbox + VECTOR_BYTES * (threads + 1)
    binned = inbox if alone else ends + 4 * config.bins
    tile_end = tile + threads * config.vectors * VECTOR_BYTES
    return Offsets(board, coarse, tile, inbox, ends, binned, tile_end)


def room_in(size: int, config: Select) -> int:
    """The most survivors, an even number, for which `size` bytes are enough."""
    at, size = offsets(config), size & -LINE_BYTES
    return (min((size - at.tile_end) // 8, (size - at.binned) // 16) - RIVALS) & -2
