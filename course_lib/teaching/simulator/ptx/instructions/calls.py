"""What a kernel says to its host: `printf`, failed assertions, and probes."""

from __future__ import annotations

import re
import struct

import numpy as np

from ...faults import Fault, NotModelled
from ..context import Site
from ..decoding import Decoder, Run, handles
from ..machine import Machine
from ..threads import Group

_FIELD = re.compile(r"%([-+ #0-9.]*)(hh|h|ll|l|z)?([a-zA-Z%])")


class _Caller:
    """Reads one thread's arguments and strings, unseen by the checks and the counts."""

    def __init__(self, m: Machine, d: Decoder, thread: int) -> None:
        self.m, self.d, self.thread = m, d, thread

    def peek(self, address: int, size: int, space: str | None = None) -> bytes:
        """Up to `size` bytes, as far as the array that they are in goes."""
        site = Site(self.d.instruction, "read", space, 1)
        (access,) = self.m.memory.locate(site, np.array([self.thread]), np.array([address]))
        size = min(size, access.extent.end - int(access.address[0]))
        return access.region.data[access.offset[0] :][:size].tobytes()

    def argument(self, i: int) -> int:
        name = self.d.names(-1)[i]
        size, address = self.d.kernel.variables[name].size, self.m.spaces.symbols[name]
        return int.from_bytes(self.peek(address, size, "local"), "little")

    def string(self, address: int) -> str:
        return self.peek(address, 1 << 16).partition(b"\0")[0].decode(errors="replace")

    def printed(self) -> str:
        """What `vprintf` prints. Its second argument points at the values, each aligned."""
        values = self.peek(self.argument(1), 1 << 12) if self.argument(1) else b""
        offset = 0

        def field(found: re.Match[str]) -> str:
            nonlocal offset
            flags, length, letter = found.groups()
            if letter == "%":
                return "%"
            if letter not in "diuxXocspfFeEgG":
                raise NotModelled(f"%{letter} in printf")
            code = "q" if length in ("l", "ll", "z") or letter in "sp" else "i"
            code = "d" if letter in "fFeEgG" else code if letter in "di" else code.upper()
            size = struct.calcsize(code)
            offset += -offset % size + size
            (value,) = struct.unpack(code, values[offset - size : offset].ljust(size, b"\0"))
            if letter == "p":
                return hex(value)
            value = (
                self.string(value) if letter == "s" else value & 0xFF if letter == "c" else value
            )
            return f"%{flags}{letter}" % value

        return _FIELD.sub(field, self.string(self.argument(0)))


@handles("call", "uni")
def call(d: Decoder) -> Run:
    """Functions whose PTX is at hand have been inlined. That leaves those of the driver."""
    callee = next(operand for operand in d.operands if isinstance(operand, str))

    def print_out(m: Machine, group: Group) -> None:
        texts = [_Caller(m, d, thread).printed() for thread in group.who.tolist()]
        print("".join(dict.fromkeys(texts) if m.context.launch.replicated else texts), end="")
        if isinstance(d.operands[0], tuple):  # Its result, which the caller may load.
            result = np.full(group.size, m.spaces.symbols[d.names(0)[0]])
            zeros = np.zeros((group.size, 4), np.uint8)
            m.memory.write(Site(d.instruction, "write", "local", 4), group.who, result, zeros)

    def fail(m: Machine, group: Group) -> None:
        caller = _Caller(m, d, int(group.who[0]))
        message = caller.string(caller.argument(0))
        raise m.fault(Fault.ASSERTION, message, group.who, "found it false", d.instruction)

    if callee not in ("vprintf", "__assertfail"):
        raise NotModelled(f"a call of `{callee}`")
    return print_out if callee == "vprintf" else fail


@handles("trap")
def trap(d: Decoder) -> Run:
    def run(m: Machine, group: Group) -> None:
        raise m.fault(Fault.ASSERTION, "the kernel aborts", group.who, "ran `trap`", d.instruction)

    return run


@handles("probe")
def probe(d: Decoder) -> Run:
    """No GPU has this. It puts its operands on the record, for pictures of what a kernel holds."""
    reads = [d.reader(operand, "b64") for operand in d.operands]
    d.doubt = lambda m, group: None

    def run(m: Machine, group: Group) -> None:
        threads, values = m.threads, [group.pick(read(m.registers)) for read in reads]
        m.context.record.probes.append(
            (
                group.pick(threads.block),
                group.pick(threads.thread),
                values,
                m.context.line(d.instruction),
            )
        )

    return run
