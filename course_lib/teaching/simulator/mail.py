"""Mailboxes (PTX's mbarriers), which count the bytes that a cluster's blocks send to each other.

Sent bytes arrive as late as they may: when the last of those that are expected has been sent.
"""

from dataclasses import dataclass, field

from .faults import Fault
from .memory import Buffer
from .pointers import Pointer
from .threads import Block, Thread, fault_here, now, running

MAIL = "a mailbox that is short of bytes"


@dataclass
class Mailbox:
    opened: int  # Cluster barriers that its block had arrived at before.
    expected: int | None = None
    letters: list[tuple[Buffer, int, bytes]] = field(default_factory=list)
    size: int = 0
    known: dict[Thread, int] = field(default_factory=dict)  # What the senders did before, by clock.
    blocks: dict[Block, int] = field(default_factory=dict)  # The barriers that `known` covers.
    waiting: list[Thread] = field(default_factory=list)
    views: dict[int, tuple[object, dict[Thread, int]]] = field(default_factory=dict)


def _place(pointer: Pointer) -> tuple[Block, int]:
    buffer = pointer.buffer
    if not isinstance(buffer, Buffer) or buffer.owner is None:
        raise fault_here(Fault.UNDEFINED, "a mailbox and its mail must be in shared memory")
    return buffer.owner, buffer.address + pointer.offset


def _find(pointer: Pointer) -> Mailbox:
    block, address = _place(pointer)
    mailbox: Mailbox | None = block.mailboxes.get(address)
    if mailbox is None or running("A mailbox").cluster_waits <= mailbox.opened:
        summary = "a mailbox may not be open yet: announce it, and wait at the cluster barrier"
        raise fault_here(Fault.RACE, summary)
    return mailbox


def open_mailbox(pointer: Pointer) -> None:
    block, address = _place(pointer)
    if address in block.mailboxes:
        raise fault_here(Fault.UNDEFINED, "a mailbox is opened twice without being closed")
    pointer.store(0)
    block.mailboxes[address] = Mailbox(running("A mailbox").cluster_arrivals)


def close_mailbox(pointer: Pointer) -> None:
    mailbox, (block, address) = _find(pointer), _place(pointer)
    if mailbox.letters or mailbox.waiting:
        raise fault_here(Fault.RACE, "a mailbox is closed while it is in use")
    del block.mailboxes[address]


def send(destination: Pointer, data: bytes, pointer: Pointer) -> None:
    mailbox, sender, buffer = _find(pointer), running("Sending"), destination.buffer
    assert isinstance(buffer, Buffer)
    wrong = bytes(byte ^ 0xFF for byte in data)  # What a reader gets who does not wait.
    buffer.write(destination.offset, len(data), int.from_bytes(wrong, "little"))
    mailbox.letters.append((buffer, destination.offset, data))
    mailbox.size += len(data)
    block, known = sender.block, mailbox.known
    if mailbox.blocks.get(block) != block.synced:
        mailbox.blocks[block] = block.synced
        known.update({thread: max(block.synced, known.get(thread, 0)) for thread in block.threads})
    warp = block.threads[sender.index - sender.lane :]
    for lane, clock in zip(warp, sender.lanes_synced, strict=False):
        known[lane] = max(clock, known[lane])
    now.session.clock += 1
    known[sender] = now.session.clock
    _deliver(mailbox)


def expect_bytes(pointer: Pointer, size: int) -> None:
    mailbox = _find(pointer)
    if mailbox.expected is not None:
        raise fault_here(Fault.UNDEFINED, "a mailbox is told twice how many bytes to expect")
    mailbox.expected = size
    _deliver(mailbox)


def _deliver(mailbox: Mailbox) -> None:
    if mailbox.expected is None or mailbox.size < mailbox.expected:
        return
    if mailbox.size > mailbox.expected:
        summary = f"a mailbox gets {mailbox.size} bytes, and expects {mailbox.expected}"
        raise fault_here(Fault.UNDEFINED, summary)
    for buffer, offset, data in mailbox.letters:
        buffer.data[offset : offset + len(data)] = data
    now.session.changes += 1
    now.session.shuffle(mailbox.waiting)
    running("A mailbox").block.cluster.ready.extend(mailbox.waiting)
    mailbox.letters, mailbox.waiting = [], []


def wait_for_mail(pointer: Pointer) -> None:
    mailbox, thread = _find(pointer), running("A mailbox")
    if mailbox.size != mailbox.expected:
        mailbox.waiting.append(thread)
        thread.wait(MAIL)
    # Most threads knew the same before, so they can share what they know now.
    before = thread.cluster_synced
    if id(before) not in mailbox.views:
        news = {other: max(clock, before.get(other, 0)) for other, clock in mailbox.known.items()}
        mailbox.views[id(before)] = before, before | news
    thread.cluster_synced = mailbox.views[id(before)][1]
