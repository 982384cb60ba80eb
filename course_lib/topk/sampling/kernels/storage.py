"""A block's shared memory.

select's own storage, or else `RowStorage` and the tiles that are held | `WinnerStorage`
"""

# mypy: disable-error-code="valid-type"
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import AddressSpace, Int8, Int32, Int64

from ...cute_backend.kernels.select import storage as select_storage
from ...cute_backend.variants import LINE_BYTES, WARP, WORDS
from ...cute_helpers import warp_max
from ...formats import VECTOR_BYTES
from ..settings import BINS, LISTED, Variant

# An mbarrier for each kind of message.
MESSAGES = BEST, GROUPS, FINE, COUNTS, CANDIDATES, KEPT = range(6)
SEEKERS = 3  # warps that each look for a bin in the histogram
SPARE = BINS // WARP  # the number of the group of spare bins, after all the others


def array(dtype: Any, size: int, alignment: int = VECTOR_BYTES) -> Any:
    return cute.struct.Align[cute.struct.MemRange[dtype, size], alignment]


def row_storage(config: Variant) -> Any:
    team = config.team

    @cute.struct
    class RowStorage:
        selects_own: array(Int8, LINE_BYTES * (config.winners > 0))  # its mbarriers are in here
        mbarriers: array(Int64, len(MESSAGES))
        listed: Int32  # candidates that this block has found
        phase: Int32  # of the histogram's mbarriers, which a search uses again and again
        kept: Int64
        counts: array(Int32, team.blocks)
        bests: array(Int32, team.blocks * team.warps)
        found: array(Int64, 4 * SEEKERS)
        groups: array(Int64, SPARE + 1)  # the team's sums: of each group of bins,
        fine: array(Int64, WARP * SEEKERS)  # and of each bin in a few groups
        bins: array(Int32, 2 * (BINS + WARP))
        held: array(Int32, 0, LINE_BYTES)

    return RowStorage


def winner_storage(config: Variant) -> Any:
    @cute.struct
    class WinnerStorage:
        mbarrier: Int64
        sums: array(Int64, 2 * config.drawers // WARP)
        winners: array(Int32, 2 * config.winners * config.team.blocks)

    return WinnerStorage


def winners_at(config: Variant, held: Int32, capacity: Int32) -> Int32:
    """In bytes. With no winners, this is the end."""
    end = row_storage(config).size_in_bytes() + held * config.tile_bytes
    if config.winners:
        end = cutlass.max(end, select_storage.shared_bytes(config.team, capacity))
    return end


def shared_bytes(config: Variant, held: Int32, capacity: Int32) -> Int32:
    last = winner_storage(config).size_in_bytes() if config.winners else 0
    return winners_at(config, held, capacity) + last


def view(pointer: cute.Pointer, shape: Any, dtype: Any = Int32) -> cute.Tensor:
    return cute.make_tensor(cute.recast_ptr(pointer, dtype=dtype), cute.make_layout(shape))


class Shared:
    """Both structs, as tensors."""

    def __init__(self, config: Variant, held: Int32, winners_at: Int32) -> None:
        def placed(struct: Any, at: Int32) -> Any:
            return struct(cute.make_ptr(Int8, at, AddressSpace.smem, assumed_align=VECTOR_BYTES))

        # As in the select kernel, a warp maximum keeps the address in a register.
        start, team = warp_max(Int32(cute.arch.get_dyn_smem(Int8, LINE_BYTES).toint())), config.team
        row = placed(row_storage(config), start)
        self.mbarriers, self.listed, self.phase = (
            row.mbarriers.data_ptr(),
            row.listed.ptr,
            row.phase.ptr,
        )
        self.kept = view(row.kept.ptr, 2)
        self.counts = view(row.counts.data_ptr(), (1, team.blocks))
        self.bests = view(row.bests.data_ptr(), (1, team.blocks * team.warps))
        self.found = view(row.found.data_ptr(), (4, SEEKERS), Int64)
        self.groups = view(row.groups.data_ptr(), SPARE + 1, Int64)
        self.fine = view(row.fine.data_ptr(), (WARP, SEEKERS), Int64)
        self.bins = view(row.bins.data_ptr(), (BINS + WARP, 2))  # the low words, and the high
        self.held = view(row.held.data_ptr(), (WORDS, team.threads, config.vectors, held))
        # Once the histogram has been read, its memory holds this block's list, and then the team's.
        self.list = view(row.bins.data_ptr(), (2, team.threads))
        self.candidates = view(row.bins.data_ptr(), (4, LISTED))

        if config.winners:
            last = placed(winner_storage(config), start + winners_at)
            self.arrived = last.mbarrier.ptr
            self.sums = view(last.sums.data_ptr(), (config.drawers // WARP, 2), Int64)
            self.winners = view(last.winners.data_ptr(), (2, config.winners, team.blocks))
            self.pairs = view(last.winners.data_ptr(), (4, config.winners // 2, team.blocks))

    # The DSL carries whatever a run-time `if` or loop writes to. No address here ever changes.
    def __extract_mlir_values__(self) -> list[Any]:
        return []

    def __new_from_mlir_values__(self, _values: list[Any]) -> "Shared":
        return self
