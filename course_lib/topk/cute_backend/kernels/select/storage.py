"""A block's shared memory.

    counters, mbarriers, histogram | the tile, and later the counting sort | the list of survivors

The sorted survivors and the list are as long as the launch asks, so each comes last in its part.
"""

# mypy: disable-error-code="valid-type"
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import AddressSpace, Int8, Int16, Int32, Int64

from ....cute_helpers import warp_max
from ....formats import VECTOR_BYTES
from ...tuning import RIVALS
from ...variants import LINE_BYTES, WORDS, Select


def shared_storage(config: Select) -> Any:
    def array(dtype: Any, size: int, alignment: int = VECTOR_BYTES) -> Any:
        return cute.struct.Align[cute.struct.MemRange[dtype, size], alignment]

    cluster = config.blocks > 1

    @cute.struct
    class SharedStorage:
        kept: Int32  # survivors that this block has found
        best: Int32  # the best of their keys
        inside: Int32  # the team's survivors that reach its highest bound
        fullest: Int32  # survivors in the fullest bin of the counting sort, if that is crowded
        first: Int32  # the places of the answer that this block of a cluster writes:
        last: Int32  # from `first` up to `last`
        equalised: Int32  # whether the bins of the counting sort follow a CDF
        crossing: array(Int32, 2)  # what one warp found in the histogram
        mbarriers: array(Int64, 3 * cluster)
        block_totals: array(Int32, 4 * config.blocks * cluster)  # reduction buffers: a cluster's,
        warp_totals: array(Int32, 2 * config.warps)  # and a block's
        histogram: array(Int32, config.histogram_bins + 2)  # a bin for the rest, and `starts[0]`
        # The tile starts here. It fills a tenth faster from the start of a cache line.
        counts: array(Int32, WORDS * config.threads, LINE_BYTES)
        peer_counts: array(Int16, (config.blocks * config.sort_bins + 8) * cluster)
        ends: array(Int32, config.sort_bins * cluster)
        binned: array(Int64, 0)

    return SharedStorage


def list_address(storage: Any, capacity: Int32, config: Select) -> Int32:
    tile_end = storage.counts.data_ptr() + WORDS * config.threads * config.vectors
    binned_end = storage.binned.data_ptr() + capacity + RIVALS
    return cutlass.max(Int32(tile_end.toint()), Int32(binned_end.toint()))


def shared_bytes(config: Select, capacity: Int32) -> Int32:
    """What a team needs in each block, in whole lines: where its list would end, from address 0."""
    storage = shared_storage(config)(cute.make_ptr(Int8, 0, AddressSpace.smem, assumed_align=16))
    end = list_address(storage, capacity, config) + 8 * (capacity + RIVALS)
    return (end + LINE_BYTES - 1) & -LINE_BYTES


class Shared:
    """`SharedStorage` as tensors, and pointers to its counters."""

    def __init__(self, config: Select, capacity: Int32) -> None:
        # The compiler likes to work the address out afresh at every use, from a slow special
        # register. It cannot see through a warp maximum, so this one stays in a register.
        start = Int32(cute.arch.get_dyn_smem(Int8, LINE_BYTES).toint())
        if config.teams > 1:
            start += cute.arch.thread_idx()[1] * shared_bytes(config, capacity)
        base = cute.make_ptr(Int8, warp_max(start), AddressSpace.smem, assumed_align=16)
        storage = shared_storage(config)(base)

        def view(pointer: cute.Pointer, shape: Any, dtype: Any = Int32) -> cute.Tensor:
            return cute.make_tensor(cute.recast_ptr(pointer, dtype=dtype), cute.make_layout(shape))

        self.capacity, room, bins = capacity, capacity + RIVALS, config.sort_bins
        self.kept, self.best = storage.kept.ptr, storage.best.ptr
        self.inside, self.fullest = storage.inside.ptr, storage.fullest.ptr
        self.first, self.last = storage.first.ptr, storage.last.ptr
        self.equalised, self.mbarriers = storage.equalised.ptr, storage.mbarriers.data_ptr()
        self.crossing = view(storage.crossing.data_ptr(), 2)
        self.block_totals = view(storage.block_totals.data_ptr(), (4, config.blocks))
        self.warp_totals = view(storage.warp_totals.data_ptr(), (2, config.warps))
        self.histogram = view(storage.histogram.data_ptr(), config.histogram_bins + 1)

        self.tile = view(storage.counts.data_ptr(), (WORDS, config.threads, config.vectors))
        # Each survivor is a column and a score's bits at first, and then a packed key.
        after = cute.make_ptr(Int64, list_address(storage, capacity, config), AddressSpace.smem)
        self.survivors, self.packed = view(after, (2, capacity)), view(after, room, Int64)

        self.counts = view(storage.counts.data_ptr(), WORDS * config.threads)
        self.peer_counts = view(storage.peer_counts.data_ptr(), (bins, config.blocks), Int16)
        # A bin starts where the one before ends. A lone block finds the ends in `counts`.
        ends = storage.ends if config.blocks > 1 else storage.counts
        self.starts = view(ends.data_ptr() - 1, bins + 1)
        self.binned = view(storage.binned.data_ptr(), room, Int64)

    # The DSL carries whatever a run-time `if` or loop writes to. No address here ever changes.
    def __extract_mlir_values__(self) -> list[Any]:
        return []

    def __new_from_mlir_values__(self, _values: list[Any]) -> "Shared":
        return self
