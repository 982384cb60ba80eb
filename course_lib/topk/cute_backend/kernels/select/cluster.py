"""How the blocks of a cluster share a row: they write to each other's shared memory, by `st.async`.

An mbarrier of the receiver's counts the bytes that arrive. The receiver knows how many are due,
and waits for just those. That is quicker than a cluster barrier and then a read.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from ....cute_helpers import cluster_arrive
from ....cute_helpers.threads import lane, thread
from ....formats import VECTOR_BYTES
from ....integers import log2
from ...variants import Select
from .storage import Shared
from .team import block_in_team, sync_block

MBARRIERS = TOTALS, COUNTS, KEYS = range(3)  # one for each kind of message, good for one use


@cute.jit
def open_mbarriers(smem: Shared, config: Select) -> None:
    """Nobody may send anything before its `wait_until_open`."""
    if cutlass.const_expr(config.blocks > 1):
        if thread() == 0:
            for which in cutlass.range_constexpr(len(MBARRIERS)):
                cute.arch.mbarrier_init(smem.mbarriers + which, 1)
        cute.arch.mbarrier_init_fence()
        cute.arch.cluster_arrive_relaxed(aligned=True)


def wait_until_open(config: Select) -> None:
    if config.blocks > 1:
        cute.arch.cluster_wait()


@cute.jit
def start_over(smem: Shared, config: Select) -> None:
    """Wait until the whole team is done with its shared memory, and open fresh mbarriers."""
    sync_block(config)
    if cutlass.const_expr(config.blocks > 1):
        cluster_arrive()
        cute.arch.cluster_wait()
        if thread() == 0:
            for which in cutlass.range_constexpr(len(MBARRIERS)):
                at = Int32((smem.mbarriers + which).toint())
                cute.arch.inline_ptx("mbarrier.inval.shared::cta.b64 [{$r0}];", read_only_args=[at])
        open_mbarriers(smem, config)


def publish_answers(config: Select) -> None:
    """Make the next `start_over` cover this thread's writes to global memory too."""
    if config.blocks > 1:
        cute.arch.fence_acq_rel_cluster()


@cute.jit
def expect(which: int, size: Int32 | int, smem: Shared) -> None:
    """Say how many bytes are due in all. Some may have come already."""
    if thread() == 0:
        cute.arch.mbarrier_arrive_and_expect_tx(smem.mbarriers + which, size)


def wait_for(which: int, smem: Shared, config: Select) -> None:
    if config.blocks > 1:
        cute.arch.mbarrier_wait(smem.mbarriers + which, 0)


@cute.jit
def gather_blocks(numbers: list[Int32], smem: Shared, config: Select) -> list[Int32]:
    """Share four numbers from each block. Lane i gets those of block i, modulo the blocks."""
    if thread() < config.blocks:
        mine = smem.block_totals[None, block_in_team(config)].iterator
        cute.arch.store_async_dsmem(mine, tuple(numbers), smem.mbarriers + TOTALS, thread())
    expect(TOTALS, VECTOR_BYTES * config.blocks, smem)
    wait_for(TOTALS, smem, config)
    return [smem.block_totals[i, lane() & (config.blocks - 1)] for i in range(4)]


def receiver(config: Select) -> tuple[Int32, Int32]:
    """The block that this thread sends to, and its number among the threads that do."""
    senders = config.threads // config.blocks
    return thread() >> log2(senders), thread() & (senders - 1)


def gather_counts(smem: Shared, config: Select) -> None:
    """Fill `peer_counts` with every block's. Each thread sends eight, in 16 bits, to one block."""
    to, sender = receiver(config)
    counts = cute.local_tile(smem.counts, (8,), (sender,))
    words = tuple(counts[i] + (counts[i + 1] << 16) for i in range(0, 8, 2))
    place = cute.local_tile(smem.peer_counts[None, block_in_team(config)], (8,), (sender,))
    cute.arch.store_async_dsmem(place.iterator, words, smem.mbarriers + COUNTS, to)
    expect(COUNTS, VECTOR_BYTES * config.threads, smem)
    wait_for(COUNTS, smem, config)


def send_key(packed: Int64, place: Int32, to: Int32, smem: Shared) -> None:
    """Put a packed key in the `binned` of block `to`."""
    words = (Int32(packed), Int32(packed >> 32))
    cute.arch.store_async_dsmem(smem.binned.iterator + place, words, smem.mbarriers + KEYS, to)
