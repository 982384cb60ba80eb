"""The threads that share a row, which are one block or a cluster of blocks, and their memory."""

import functools
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int16, Int32, Int64, Uint32

from course_lib.topk.cute_helpers import instructions as hardware

from .floor_plan import offsets, whole_lines
from .variants import RIVALS, WARP, WORDS, Select

# A block's notes. From the filter: how many survived, and the best key. From the counting sort: how
# many are inside its window, the size of the fullest bin if that is crowded, the places that this
# block of a cluster writes, and whether the bins follow a guide. From `find_bound`: a crossing.
KEPT, BEST, INSIDE, FULLEST, FIRST, LAST, GUIDED, _, PIVOT, THROUGH = range(10)


class Shared(NamedTuple):
    """A block's shared memory."""

    capacity: Int32  # survivors that there is room for
    notes: cute.Tensor
    mailboxes: cute.Tensor  # see cluster.py
    roll: cute.Tensor  # four numbers from each block of a cluster
    board: cute.Tensor  # two numbers from each warp
    coarse: cute.Tensor  # the histogram from which a bound is chosen, and a bin for rubbish
    words: cute.Tensor  # the tile
    scores: cute.Tensor  # the tile again, score by score
    survivors: cute.Tensor  # an index, then a score's bits, for each that this block found
    listed: cute.Tensor  # the same memory, once they have been made candidates
    # Once the row has been filtered, the counting sort takes over the tile's memory.
    counts: cute.Tensor  # survivors in each bin, and then the bin's next free place
    starts: cute.Tensor  # where each bin starts, and the last one ends
    inbox: cute.Tensor  # the counts of each block of a cluster
    binned: cute.Tensor  # candidates, bin by bin
    splitters: cute.Tensor  # see splitters.py


def _list_offset(config: Select, capacity: Any) -> Any:
    at = offsets(config)
    return cutlass.max(at.tile_end, at.binned + 8 * (capacity + RIVALS))


def shared_bytes(config: Select, capacity: Any) -> Any:
    """The size of `Shared`, with room for `capacity` survivors."""
    return whole_lines(_list_offset(config, capacity) + 8 * (capacity + RIVALS))


def carve(config: Select, capacity: Int32) -> Shared:
    at, start = offsets(config), hardware.shared_start()
    if config.teams > 1:
        earlier_teams = cute.arch.thread_idx()[1] * shared_bytes(config, capacity)
        start = hardware.warp_max(start + earlier_teams)
    array = functools.partial(hardware.shared_array, start=start)
    words = config.threads * config.vectors * WORDS
    score = Int32 if config.order.size == 4 else Int16
    before_ends = array(Int32, at.ends - 16, config.bins + 4).iterator + 3
    return Shared(
        capacity=capacity,
        notes=array(Int32, 0, THROUGH + 1),
        mailboxes=array(Int64, 48, 3),
        roll=array(Int32, 80, 4 * config.blocks),
        board=array(Int32, at.board, 2 * config.warps),
        coarse=array(Int32, at.coarse, config.coarse + 1),
        words=array(Int32, at.tile, words),
        scores=array(score, at.tile, 4 * words // config.order.size),
        survivors=array(Int32, _list_offset(config, capacity), 2 * capacity),
        listed=array(Int64, _list_offset(config, capacity), capacity + RIVALS),
        counts=array(Int32, at.tile, WORDS * config.threads),
        starts=cute.make_tensor(before_ends, cute.make_layout(config.bins + 1)),
        inbox=array(Int16, at.inbox, 8 * config.threads),
        binned=array(Int64, at.binned, capacity + RIVALS),
        splitters=array(Int64, at.tile + 8 * config.threads, config.splitters),
    )


def start_dependent(dependent: bool, addresses: Int64 | None = None) -> None:
    """Wait for the kernel that writes the input, and let the next one get ready in its turn.

    A kernel that wants its `addresses` worked out before the wait gives their OR.
    """
    if dependent:
        if addresses is None:
            hardware.wait_for_earlier_kernels()
        else:
            hardware.wait_with_addresses(addresses)
        hardware.let_next_kernel_start()


def thread() -> Int32:
    return Int32(cute.arch.thread_idx()[0])


def lane() -> Int32:
    return thread() & (WARP - 1)


def warp() -> Int32:
    return thread() >> 5


def member(config: Select) -> Int32:
    """Which of the team's blocks this is."""
    return Int32(cute.arch.block_idx()[0]) & (config.blocks - 1)


def number(config: Select) -> Int32:
    """Which team this is, and so which row it has."""
    if config.teams > 1:  # after a warp maximum, the compiler knows that all lanes agree
        first = cute.arch.block_idx()[0] * config.teams
        return hardware.warp_max(first + cute.arch.thread_idx()[1])
    return Int32(Uint32(cute.arch.block_idx()[0]) // config.blocks)


def sync_block(config: Select) -> None:
    if config.threads == WARP:
        hardware.sync_warp()
    else:
        hardware.sync_block()


def sync_team(config: Select) -> None:
    """A barrier after which any block may read, or overwrite, what another has used."""
    if config.blocks == 1:
        sync_block(config)
    else:
        hardware.full_cluster_barrier()


@cute.jit
def sum_before(value: Int32, lanes: cutlass.Constexpr[int] = WARP) -> Int32:
    """The sum of `value` over the lower lanes, right in the first `lanes`: a scan, by doubling."""
    total = value
    for step in cutlass.range_constexpr(lanes.bit_length() - 1):
        below = hardware.shuffle_up(total, 1 << step)
        if lane() >= (1 << step):
            total += below
    return total - value


@cute.jit
def post(shared: Shared, numbers: list[Int32], config: cutlass.Constexpr[Select]) -> list[Int32]:
    """Share one or two numbers from each warp. Lane i gets those of warp i, modulo the warps.

    This is a barrier, and another must come before the next call.
    """
    board = shared.board
    if cutlass.const_expr(config.warps == 1):
        hardware.sync_warp()
        return numbers
    if lane() == 0:
        for i in cutlass.range_constexpr(len(numbers)):
            board[2 * warp() + i] = numbers[i]
    hardware.sync_block()
    return [board[2 * (lane() & (config.warps - 1)) + i] for i in range(len(numbers))]


@cute.jit
def block_sum_before(
    value: Int32, shared: Shared, config: cutlass.Constexpr[Select]
) -> tuple[Int32, Int32]:
    """The sum of `value` over the block's lower threads, and over all of them. It calls `post`."""
    before, total = sum_before(value), hardware.warp_sum(value)
    theirs = post(shared, [total], config)[0]
    if cutlass.const_expr(config.warps > 1):
        before += hardware.warp_sum(theirs * Int32(lane() < warp()))
        total = hardware.warp_sum(theirs * Int32(lane() < config.warps))
    return before, total
