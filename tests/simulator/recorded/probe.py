"""A probe is a small PTX kernel with fixed inputs, whose answers the card and the machine give."""

import hashlib
import textwrap
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from course_lib.teaching.simulator.values import width
from course_lib.teaching.simulator.values.formats import unsigned

# %t is the thread's number in its block, %g in the grid. %dataN and %outN point to element %g of
# an array of N-byte elements at the start of each buffer. %smem is dynamic shared memory.
KERNEL = """
.version 8.7
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 smem[];
{declarations}
.visible .entry probe(.param .u64 data, .param .u64 out{parameters})
{directives}
{{
.reg .pred %p<16>, %first;
.reg .b16 %h<16>;
.reg .b32 %r<160>, %t, %g, %smem, %at, %word<4>;
.reg .b64 %d<32>, %data, %out, %data1, %data2, %data4, %data8, %data16, %far;
.reg .b64 %out1, %out2, %out4, %out8;
ld.param.u64 %data, [data];
ld.param.u64 %out, [out];
cvta.to.global.u64 %data, %data;
cvta.to.global.u64 %out, %out;
mov.u32 %t, %tid.x;
mov.u32 %g, %ctaid.x;
mad.lo.u32 %g, %g, {threads}, %t;
mov.u32 %smem, smem;
setp.eq.u32 %first, %t, 0;
{pointers}
{body}
ret;
}}
"""
POINTERS = "\n".join(
    f"mul.wide.u32 %far, %g, {size};\nadd.s64 %{buffer}{size}, %{buffer}, %far;"
    for buffer, sizes in (("data", (1, 2, 4, 8, 16)), ("out", (1, 2, 4, 8)))
    for size in sizes
)


class Answer(NamedTuple):
    """A part of a buffer after the launch. `close(ours, cards)` is given if it is not exact."""

    label: str
    buffer: str
    offset: int
    type: str
    count: int
    close: Callable | None = None

    def bits(self, buffers):
        return buffers[self.buffer][self.offset :].view(unsigned(self.type))[: self.count]

    def digest(self, bits):
        if self.type == "f64":  # which NaN comes out depends on the assembler's order of operands
            bits = np.where(np.isnan(bits.view(np.float64)), 2**64 - 1, bits)
        return hashlib.blake2b(bits.tobytes(), digest_size=5).hexdigest()


def register(type_, number):
    """A register that can hold this type."""
    return {1: "%p", 8: "%h", 16: "%h", 32: "%r", 64: "%d"}[width(type_)] + str(number)


def braces(registers):
    return "{" + ", ".join(registers) + "}"


class Probe:
    def __init__(self, name, threads=32, blocks=1, cluster=1, shared_bytes=0):
        self.name, self.cluster, self.shared_bytes = name, cluster, shared_bytes
        self.block, self.grid, self.threads = (threads, 1, 1), (blocks, 1, 1), threads * blocks
        self.random = np.random.RandomState(zlib.crc32(name.encode()))  # its stream never changes
        self.declarations = self.directives = ""
        self.lines, self.answers, self.maps = [], [], []
        self.data, self.out_bytes = bytearray(), 0

    @property
    def ptx(self):
        return KERNEL.format(
            declarations=self.declarations,
            parameters="".join(
                f", .param .align 64 .b8 map{i}[128]" for i in range(len(self.maps))
            ),
            directives=self.directives,
            threads=self.block[0],
            pointers=POINTERS,
            body="\n".join(self.lines),
        )

    def buffers(self):
        """Fresh memory for a launch."""
        return {
            "data": np.frombuffer(bytes(self.data) + bytes(128), np.uint8).copy(),
            "out": np.zeros(self.out_bytes + 128, np.uint8),
        }

    def do(self, text):
        """Add instructions. Each `@@` becomes a label that is new with this call."""
        self.lines.append(textwrap.dedent(text).strip().replace("@@", f"L{len(self.lines)}"))

    def noise(self, type_, count=None):
        count = self.threads if count is None else count
        return np.frombuffer(self.random.bytes(count * width(type_) // 8), unsigned(type_))

    def give(self, array):
        """Put an array in the buffer `data`, and return its offset."""
        offset = len(self.data)
        self.data += array.tobytes() + bytes(-array.nbytes % 128)
        return offset

    def load(self, name, array):
        """Give each thread its element of an array, in a register."""
        assert array.shape == (self.threads,)
        size, into = array.itemsize, "%h15" if array.dtype == bool else name
        self.do(f"ld.global.u{8 * size} {into}, [%data{size}+{self.give(array)}];")
        if array.dtype == bool:
            self.do(f"setp.ne.u16 {name}, %h15, 0;")

    def keep(self, label, type_, *registers, close=None):
        """Make an answer of these registers of every thread."""
        size, first = max(width(type_) // 8, 1), self.out_bytes
        for name in registers:
            if type_ == "pred":
                self.do(f"selp.u16 %h15, 1, 0, {name};")
                name = "%h15"
            self.do(f"st.global.u{8 * size} [%out{size}+{self.out_bytes}], {name};")
            self.out_bytes += size * self.threads
        count = self.threads * len(registers)
        self.answers.append(Answer(label, "out", first, type_, count, close))

    def keep_data(self, label, offset, type_, count):
        """Make an answer of what the kernel leaves in a part of `data`."""
        self.answers.append(Answer(label, "data", offset, type_, count))

    def fill_shared(self, array):
        """Every block copies an array to the start of its shared memory."""
        self._each_piece(
            array.nbytes,
            f"""cvt.u64.u32 %far, %at;
            add.s64 %far, %data, %far;
            ld.global.v4.u32 {{%word0, %word1, %word2, %word3}}, [%far+{self.give(array)}];
            add.u32 %r159, %smem, %at;
            st.shared.v4.u32 [%r159], {{%word0, %word1, %word2, %word3}};""",
        )
        self.do("fence.proxy.async;\nbar.sync 0;")

    def keep_shared(self, label, size, type_="b8"):
        """Make an answer of the first bytes of every block's shared memory."""
        self.do("bar.sync 0;")
        self._each_piece(
            size,
            f"""add.u32 %r159, %smem, %at;
            ld.shared.v4.u32 {{%word0, %word1, %word2, %word3}}, [%r159];
            mov.u32 %r159, %ctaid.x;
            mad.lo.u32 %r159, %r159, {size}, %at;
            cvt.u64.u32 %far, %r159;
            add.s64 %far, %out, %far;
            st.global.v4.u32 [%far+{self.out_bytes}], {{%word0, %word1, %word2, %word3}};""",
        )
        self.do("fence.proxy.async;\nbar.sync 0;")
        total = size * self.grid[0]
        self.answers.append(Answer(label, "out", self.out_bytes, type_, 8 * total // width(type_)))
        self.out_bytes += total

    def _each_piece(self, size, body):
        self.do(f"""
            shl.b32 %at, %t, 4;
            @@_next:
            setp.ge.u32 %p15, %at, {size};
            @%p15 bra @@_done;
            {body}
            add.u32 %at, %at, {16 * self.block[0]};
            bra @@_next;
            @@_done:
        """)

    def wait(self, barrier, parity):
        self.do(f"""
            @@:
            mbarrier.try_wait.parity.shared::cta.b64 %p15, [{barrier}], {parity};
            @!%p15 bra @@;
        """)

    def sync_cluster(self):
        self.do("barrier.cluster.arrive;\nbarrier.cluster.wait;")
