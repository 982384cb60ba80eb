"""How a team's blocks tell each other things: by `st.async`, as in select's `cluster.py`.

A team of one block makes the same calls. It stores to its own memory, and waits at a barrier.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from ...cute_backend.variants import Select
from ...cute_helpers import cluster_arrive
from ...cute_helpers.threads import thread
from ..settings import Variant
from .storage import MESSAGES, Shared


def joined(low: Int32, high: Int32) -> Int64:
    return (Int64(high) << 32) | Int64(Uint32(low))


def halves(number: Int64) -> list[Int32]:
    return [Int32(number), Int32(number >> 32)]


@cute.jit
def open_mbarriers(smem: Shared, config: Variant) -> None:
    """Nobody may send anything before its `cluster.wait_until_open`."""
    if cutlass.const_expr(config.team.blocks > 1):
        if thread() < len(MESSAGES):
            cute.arch.mbarrier_init(smem.mbarriers + thread(), 1)
        cute.arch.mbarrier_init_fence()
        if cutlass.const_expr(config.winners > 0):
            cluster_arrive()  # this also says that the block is done with select's memory
        else:
            cute.arch.cluster_arrive_relaxed(aligned=True)


def send(
    words: list[Int32], place: cute.Tensor, to: Int32 | int, which: int, smem: Shared, team: Select
) -> None:
    """Put 1, 2 or 4 words in the shared memory of block `to`."""
    if team.blocks == 1:
        for i, word in enumerate(words):
            place[i] = word
    else:
        message = tuple(words) if len(words) > 1 else words[0]
        cute.arch.store_async_dsmem(place.iterator, message, smem.mbarriers + which, Int32(to))


def send_to_add(
    mass: Int64, place: cute.Pointer, to: Int32 | int, which: int, smem: Shared
) -> None:
    """Add to a sum in the shared memory of block `to` of a cluster."""
    there = [
        Int32(cute.arch.map_dsmem_ptr(at, Int32(to)).toint())
        for at in (place, smem.mbarriers + which)
    ]
    add = "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u64"
    cute.arch.inline_ptx(f"{add} [{{$r0}}], {{$r2}}, [{{$r1}}];", read_only_args=[*there, mass])


@cute.jit
def receive(
    mbarrier: cute.Pointer, size: Int32 | int, team: Select, phase: Int32 | int = 0
) -> None:
    """Wait until so many bytes have come. Thread 0 must be among those who wait."""
    if cutlass.const_expr(team.blocks == 1):
        cute.arch.sync_threads()
    else:
        if thread() == 0:
            cute.arch.mbarrier_arrive_and_expect_tx(mbarrier, size)
        cute.arch.mbarrier_wait(mbarrier, phase)
