"""The threads that share a row: one block, or a cluster of blocks. Their barriers and scans."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from ....cute_helpers import warp_max, warp_sum
from ....cute_helpers.threads import exclusive_scan, lane, thread, warp
from ....integers import log2
from ...variants import WARP, Select
from .storage import Shared


def block_in_team(config: Select) -> Int32:
    return Int32(cute.arch.block_idx()[0]) & (config.blocks - 1)


def thread_in_team(config: Select) -> Int32:
    return block_in_team(config) * config.threads + thread()


def team_number(config: Select) -> Int32:
    """Which team this is, and so which row it has."""
    block = Int32(cute.arch.block_idx()[0])
    if config.teams > 1:  # after a warp maximum, the compiler knows that all lanes agree
        return warp_max(block * config.teams + cute.arch.thread_idx()[1])
    return block >> log2(config.blocks)


def sync_block(config: Select) -> None:
    if config.threads == WARP:
        cute.arch.sync_warp()
    else:
        cute.arch.sync_threads()


def sync_team(config: Select) -> None:
    """A barrier after which any block may read, or overwrite, what another has used."""
    if config.blocks == 1:
        sync_block(config)
    else:
        cute.arch.cluster_arrive()
        cute.arch.cluster_wait()


@cute.jit
def gather_warps(numbers: list[Int32], smem: Shared, config: Select) -> list[Int32]:
    """Share one or two numbers from each warp. Lane i gets those of warp i, modulo the warps.

    This is a barrier, and another must come before the next call.
    """
    if cutlass.const_expr(config.warps == 1):
        cute.arch.sync_warp()
        return numbers
    if lane() == 0:
        for i in cutlass.range_constexpr(len(numbers)):
            smem.warp_totals[i, warp()] = numbers[i]
    cute.arch.sync_threads()
    return [smem.warp_totals[i, lane() & (config.warps - 1)] for i in range(len(numbers))]


def block_exclusive_scan(value: Int32, smem: Shared, config: Select) -> tuple[Int32, Int32]:
    """The sum of `value` over the block's lower threads, and over all. It calls `gather_warps`."""
    before, total = exclusive_scan(value), warp_sum(value)
    (theirs,) = gather_warps([total], smem, config)
    if config.warps > 1:
        before += warp_sum(theirs * Int32(lane() < warp()))
        total = warp_sum(theirs * Int32(lane() < config.warps))
    return before, total
