"""How the blocks of a cluster share a row: they write into each other's shared memory.

Every such message is counted at one of the receiver's *mailboxes*. The receiver knows how many
bytes are due, and waits for just those. That is quicker than a barrier and then a read.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import LOWEST_KEY, floor_of
from course_lib.topk.formats import VECTOR_BYTES

from . import team
from .team import FIRST, LAST
from .variants import RIVALS, Select, log2

NOTES, COUNTS, CANDIDATES = range(3)  # the mailboxes, each good for one use
PLACE_BITS = 16


@cute.jit
def open_mailboxes(shared: team.Shared, config: cutlass.Constexpr[Select]) -> None:
    """Nobody may send anything until every block has done this."""
    if cutlass.const_expr(config.blocks > 1):
        if team.thread() == 0:
            for mailbox in cutlass.range_constexpr(CANDIDATES + 1):
                hardware.open_mailbox(shared.mailboxes, mailbox)
        hardware.announce_mailboxes()
        hardware.cluster_wait()


@cute.jit
def start_over(shared: team.Shared, config: cutlass.Constexpr[Select]) -> None:
    """Wait until the whole team is done with its shared memory, and open fresh mailboxes."""
    team.sync_block(config)
    if cutlass.const_expr(config.blocks > 1):
        hardware.cluster_arrive()
        hardware.cluster_wait()
        if team.thread() == 0:
            for mailbox in cutlass.range_constexpr(CANDIDATES + 1):
                hardware.close_mailbox(shared.mailboxes, mailbox)
        open_mailboxes(shared, config)


@cute.jit
def receive(mailbox: cutlass.Constexpr[int], size: Int32 | int, shared: team.Shared) -> None:
    """The whole block waits until `size` bytes have come."""
    if team.thread() == 0:
        hardware.expect_bytes(shared.mailboxes, mailbox, size)
    hardware.wait_for_mail(shared.mailboxes, mailbox)


@cute.jit
def swap_notes(
    notes: list[Int32], shared: team.Shared, config: cutlass.Constexpr[Select]
) -> list[Int32]:
    """Share four numbers from each block. Lane i gets those of block i, modulo the blocks."""
    if team.thread() < config.blocks:
        place = 4 * team.member(config)
        hardware.send(shared.roll, place, notes, team.thread(), shared.mailboxes, NOTES)
    receive(NOTES, VECTOR_BYTES * config.blocks, shared)
    return [shared.roll[4 * (team.lane() & (config.blocks - 1)) + i] for i in range(4)]


def recipient(config: Select) -> tuple[Int32, Int32, int]:
    """The block that this thread sends to, its seat among those that do, and their number."""
    senders = config.threads // config.blocks
    return team.thread() >> log2(senders), team.thread() & (senders - 1), senders


def add_up_counts(
    bins: list[Int32], shared: team.Shared, config: Select
) -> tuple[list[Int32], list[Int32]]:
    """How many the team has in each of `bins`, and how many of those the earlier blocks have.

    Each thread sends eight counts, as 16-bit numbers, to one block.
    """
    to, seat, _ = recipient(config)
    first = 8 * seat
    counts = [shared.counts[first + i] for i in range(8)]
    words = [low + (high << 16) for low, high in zip(counts[::2], counts[1::2], strict=True)]
    place = team.member(config) * config.bins + first
    hardware.send(shared.inbox, place, words, to, shared.mailboxes, COUNTS)
    receive(COUNTS, VECTOR_BYTES * config.threads, shared)

    blocks = range(config.blocks)
    table = [[Int32(shared.inbox[b * config.bins + bin]) for b in blocks] for bin in bins]
    earlier = [sum(row[b] * Int32(b < team.member(config)) for b in blocks) for row in table]
    return [sum(row) for row in table], earlier


@cute.jit
def share_out(
    before: Int32,
    after: Int32,
    wanted: Int32,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> Int32:
    """The block that owns this thread's bins, which fill the places from `before` to `after`.

    Each block gets about the same power of two of the `wanted` places, and notes which they are.
    """
    notes, binned, last_thread = shared.notes, shared.binned, team.thread() == config.threads - 1
    shift = hardware.highest_bit((wanted - 1) >> log2(config.blocks)) + 1
    for note in cutlass.range_constexpr(FIRST, LAST + 1):
        cut = cutlass.min((team.member(config) + note - FIRST) << shift, wanted)
        if (before < cut) & ((cut <= after) | last_thread):
            notes[note] = after
            if cutlass.const_expr(note == LAST):  # `write_ranked` reads a little past the end
                for i in cutlass.range_constexpr(RIVALS):
                    binned[after + i] = floor_of(Int32(LOWEST_KEY))
    owner = before >> shift
    if before >= wanted:
        owner = Int32(config.blocks)
    return owner


def address(owner: Int32, place: Int32) -> Int32:
    """A block and a place in its `binned` as one number, to which an atomic can add."""
    return (owner << PLACE_BITS) + place


@cute.jit
def deliver(
    candidate: Int64, address: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> None:
    """Send a candidate to its `address`, unless no block wants its bin."""
    owner, place = address >> PLACE_BITS, address & ((1 << PLACE_BITS) - 1)
    if owner < config.blocks:
        send_candidate(candidate, place, owner, shared)


def send_candidate(candidate: Int64, place: Int32, to: Int32, shared: team.Shared) -> None:
    words = [Int32(candidate), Int32(candidate >> 32)]
    hardware.send(shared.binned, place, words, to, shared.mailboxes, CANDIDATES)


@cute.jit
def expect_share(shared: team.Shared) -> None:
    """Tell the mailbox how many candidates `share_out` gave to this block."""
    if team.thread() == 0:
        size = 8 * (shared.notes[LAST] - shared.notes[FIRST])
        hardware.expect_bytes(shared.mailboxes, CANDIDATES, size)


def await_share(shared: team.Shared, config: Select) -> None:
    """Wait until this block's part of `binned` is full. It pays to do so as late as possible."""
    if config.blocks > 1:
        hardware.wait_for_mail(shared.mailboxes, CANDIDATES)
