"""Everything that the kernels ask of the card, one small function an instruction.

Scores travel as raw bits. A *word* is an `Int32` that holds one fp32 score or two 16-bit ones,
and `kind` is PTX's name for what it holds: "f32", "bf16x2" or "f16x2". Global memory is reached
by byte address, shared memory through tensors.
"""

from typing import Any

import cutlass.cute as cute
from cutlass import AddressSpace, Boolean, Int32, Int64
from cutlass._mlir import ir
from cutlass._mlir.dialects import llvm


def _ptx(code: str, inputs: list[Any], outputs: int = 1, memory: bool = False) -> list[Int32]:
    """One line of PTX. Its operands $0, $1, ... are the `Int32` outputs, then the inputs."""
    word = Int32.mlir_type
    types = {0: None, 1: word}.get(outputs, llvm.StructType.get_literal([word] * outputs))
    registers = ["=r"] * outputs + ["l" if value.width == 64 else "r" for value in inputs]
    result = llvm.inline_asm(
        types,
        [value.ir_value() for value in inputs],
        code,
        ",".join(registers + ["~{memory}"] * memory),
        has_side_effects=memory,
    )
    if outputs == 1:
        return [Int32(result)]
    places = [ir.DenseI64ArrayAttr.get([i]) for i in range(outputs)]
    return [Int32(llvm.extractvalue(word, result, place)) for place in places]


def _address(array: cute.Tensor, index: Int32 | int) -> Int32:
    return Int32((array.iterator + index).toint())


# Global memory


def advance(address: Int64, count: Int32, size: int) -> Int64:
    """`address + count * size`. As plain arithmetic, the compiler rearranges it into more work."""
    operands = [Int32(count).ir_value(), Int64(address).ir_value()]
    code = f"mad.wide.s32 $0, $1, {size}, $2;"
    return Int64(llvm.inline_asm(Int64.mlir_type, operands, code, "=l,r,l"))


def load_vector(address: Int64, wanted: Boolean, padding: int, once: bool = False) -> list[Int32]:
    """The four words at a 16-byte aligned address; or, touching no memory, four of `padding`.

    `once` tells the caches that the words will not be read again soon.
    """
    fill = " ".join(f"mov.b32 ${i}, {padding};" for i in range(4))
    code = f"""{{ .reg .pred p; .reg .b64 a; setp.ne.s32 p, $5, 0; mov.b64 a, $4; {fill}
        @p ld.global{".cs" * once}.v4.b32 {{$0, $1, $2, $3}}, [a]; }}"""
    return _ptx(code, [Int64(address), Int32(wanted)], outputs=4, memory=True)


def copy_vector(array: cute.Tensor, index: Int32, address: Int64, wanted: Boolean) -> None:
    """If `wanted`, start copying 16 aligned bytes to shared memory, without using a register."""
    code = "{ .reg .pred p; setp.ne.s32 p, $2, 0; @p cp.async.cg.shared.global [$0], [$1], 16; }"
    _ptx(code, [_address(array, index), Int64(address), Int32(wanted)], outputs=0, memory=True)


def wait_for_copies() -> None:
    """Wait until the vectors that this thread asked for have arrived."""
    _ptx("cp.async.wait_all;", [], outputs=0, memory=True)


def prefetch_line(address: Int64) -> None:
    """Start bringing the cache line at a global address into L2."""
    _ptx("prefetch.global.L2 [$0];", [Int64(address)], outputs=0, memory=True)


def load(address: Int64, size: int) -> Int32:
    """The signed integer of `size` bytes, 2 or 4, at a global address."""
    return _ptx(f"ld.global.s{8 * size} $0, [$1];", [Int64(address)], memory=True)[0]


def store(address: Int64, size: int, value: Int32) -> None:
    """Write `value` to a global address as a signed integer of `size` bytes: 2, 4 or 8."""
    value = Int64(value) if size == 8 else Int32(value)
    _ptx(f"st.global.s{8 * size} [$0], $1;", [Int64(address), value], outputs=0, memory=True)


def wait_for_earlier_kernels() -> None:
    """A dependent launch starts early, and must wait here before it touches global memory."""
    cute.arch.griddepcontrol_wait()


def wait_with_addresses(addresses: Int64) -> None:
    """`wait_for_earlier_kernels`, but only once `addresses`, which is never 0, has been worked out.

    The compiler moves a plain wait to the top, ahead of arithmetic that need not have waited.
    """
    code = "{ .reg .pred p; setp.ne.s64 p, $0, 0; @p griddepcontrol.wait; }"
    _ptx(code, [Int64(addresses)], outputs=0, memory=True)


def let_next_kernel_start() -> None:
    """Allow a dependent launch to get ready while this kernel still runs."""
    cute.arch.griddepcontrol_launch_dependents()


# Arithmetic on words, one or two scores at a time


def greater(a: Int32, b: Int32, kind: str) -> Int32:
    """The greater of each pair of scores, or NaN if either is NaN."""
    return _ptx(f"max.NaN.{kind} $0, $1, $2;", [Int32(a), Int32(b)])[0]


def lesser(a: Int32, b: Int32, kind: str) -> Int32:
    """The lesser of each pair of scores: NaN only if both are NaN."""
    return _ptx(f"min.{kind} $0, $1, $2;", [Int32(a), Int32(b)])[0]


def multiply_add(a: Int32, b: Int32, c: Int32, kind: str) -> Int32:
    """a * b + c for each score. A NaN result has its sign bit clear and all other bits set."""
    return _ptx(f"fma.rn.{kind} $0, $1, $2, $3;", [Int32(a), Int32(b), Int32(c)])[0]


def permute_bytes(low: Int32, high: Int32, choice: int) -> Int32:
    """Four of the operands' eight bytes, named by the hex digits of `choice`.

    Digits 0 to 3 name the bytes of `low` and 4 to 7 those of `high`. Adding 8 to a digit
    gives, in place of the byte, eight copies of its top bit.
    """
    return _ptx(f"prmt.b32 $0, $1, $2, {choice};", [Int32(low), Int32(high)])[0]


def blend(high: Int32, low: Int32, mask: int) -> Int32:
    """The bits of `low` that are under `mask`, and the other bits of `high`."""
    return _ptx(f"lop3.b32 $0, $1, $2, {mask}, 0xD8;", [Int32(high), Int32(low)])[0]


def multiply_high(a: Int32, b: Int32 | int) -> Int32:
    """The upper 32 bits of the product of two unsigned numbers."""
    return _ptx("mul.hi.u32 $0, $1, $2;", [Int32(a), Int32(b)])[0]


def count_bits(bits: Int32) -> Int32:
    return _ptx("popc.b32 $0, $1;", [Int32(bits)])[0]


def highest_bit(bits: Int32 | Int64) -> Int32:
    """The position of the highest set bit, or -1 if there is none."""
    return _ptx(f"bfind.u{bits.width} $0, $1;", [bits])[0]


# A warp. All 32 lanes must make these calls together.


def warp_max(value: Int32) -> Int32:
    return Int32(cute.arch.warp_redux_sync(Int32(value), "max"))


def warp_min(value: Int32) -> Int32:
    return Int32(cute.arch.warp_redux_sync(Int32(value), "min"))


def warp_sum(value: Int32) -> Int32:
    return Int32(cute.arch.warp_redux_sync(Int32(value), "add"))


def shuffle(value: Any, lane: Int32) -> Any:
    """The `Int32` or `Int64` value of lane `lane`, modulo 32."""
    return type(value)(cute.arch.shuffle_sync(value, Int32(lane)))


def shuffle_up(value: Int32, distance: int) -> Int32:
    """The value of the lane `distance` below. The lowest lanes get their own."""
    return Int32(cute.arch.shuffle_sync_up(Int32(value), distance, mask_and_clamp=0))


def shuffle_xor(value: Int32, flip: Int32) -> Int32:
    """The value of the lane whose number is this lane's XOR `flip`."""
    return Int32(cute.arch.shuffle_sync_bfly(Int32(value), flip))


def ballot(vote: Boolean) -> Int32:
    """A mask with bit i set if lane i voted yes."""
    return Int32(cute.arch.vote_ballot_sync(vote))


def sync_warp() -> None:
    cute.arch.sync_warp()


# A block


def shared_start() -> Int32:
    """Where the launch's shared memory starts. A whole warp must ask.

    The compiler likes to work this out afresh at every use, from a slow special register. It
    cannot see through a warp maximum, so this answer stays in a register.
    """
    return warp_max(Int32(cute.arch.get_dyn_smem(Int32, alignment=16).toint()))


def shared_array(
    dtype: Any, offset: Int32 | int, length: Int32 | int, start: Int32 | None = None
) -> cute.Tensor:
    """`length` elements of the launch's shared memory, from a 16-byte aligned byte offset."""
    start = cute.arch.get_dyn_smem(Int32, alignment=16).toint() if start is None else start
    pointer = cute.make_ptr(dtype, start + offset, AddressSpace.smem, assumed_align=16)
    return cute.make_tensor(pointer, cute.make_layout(length))


def atomic_add(array: cute.Tensor, index: Int32, amount: Int32 | int) -> Int32:
    """Add to an `Int32` in this block's shared memory, and return what it held before."""
    pointer = (array.iterator + index).llvm_ptr
    return Int32(cute.arch.atomic_add(pointer, Int32(amount), sem="relaxed", scope="cta"))


def atomic_max(array: cute.Tensor, index: Int32, value: Int32) -> None:
    pointer = (array.iterator + index).llvm_ptr
    cute.arch.atomic_max(pointer, Int32(value), sem="relaxed", scope="cta")


def sync_block() -> None:
    cute.arch.sync_threads()


# A cluster: blocks that run at the same time and can reach each other's shared memory


def _remote(array: cute.Tensor, index: Int32 | int, block: Int32) -> Int32:
    return _ptx("mapa.shared::cluster.u32 $0, $1, $2;", [_address(array, index), Int32(block)])[0]


def open_mailbox(mailboxes: cute.Tensor, index: int) -> None:
    """Make an `Int64` of shared memory count the bytes sent to this block. PTX says *mbarrier*."""
    code = "mbarrier.init.shared::cta.b64 [$0], 1;"
    _ptx(code, [_address(mailboxes, index)], outputs=0, memory=True)


def announce_mailboxes() -> None:
    """A quick `cluster_arrive`: those who wait will see only that the mailboxes are open."""
    _ptx("fence.mbarrier_init.release.cluster;", [], outputs=0, memory=True)
    cute.arch.cluster_arrive_relaxed(aligned=True)


def close_mailbox(mailboxes: cute.Tensor, index: int) -> None:
    """Only a closed mailbox may be opened again."""
    code = "mbarrier.inval.shared::cta.b64 [$0];"
    _ptx(code, [_address(mailboxes, index)], outputs=0, memory=True)


def send(
    array: cute.Tensor,
    index: Int32,
    words: list[Int32],
    block: Int32,
    mailboxes: cute.Tensor,
    mailbox: int,
) -> None:
    """Start writing 2 or 4 words, aligned, to block `block`'s `array`. Its mailbox counts them."""
    registers = ", ".join(f"${2 + i}" for i in range(len(words)))
    code = f"""st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v{len(words)}.b32
        [$0], {{{registers}}}, [$1];"""
    places = [_remote(array, index, block), _remote(mailboxes, mailbox, block)]
    _ptx(code, places + [Int32(word) for word in words], outputs=0, memory=True)


def expect_bytes(mailboxes: cute.Tensor, index: int, size: Int32 | int) -> None:
    """One thread says how many bytes are due in all. Some may have come already."""
    code = "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;"
    _ptx(code, [_address(mailboxes, index), Int32(size)], outputs=0, memory=True)


def wait_for_mail(mailboxes: cute.Tensor, index: int) -> None:
    """Wait until the expected bytes have come, and can be read."""
    code = """{ .reg .pred p; again:
        mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 p, [$0], 0; @!p bra again;
        fence.acquire.sync_restrict::shared::cluster.cluster; }"""
    _ptx(code, [_address(mailboxes, index)], outputs=0, memory=True)


def read_remote(array: cute.Tensor, index: Int32, block: Int32, count: int = 1) -> list[Int32]:
    """1, 2 or 4 aligned `Int32` elements of `array`, as the cluster's block `block` holds it."""
    width = f".v{count}" if count > 1 else ""
    registers = ", ".join(f"${i}" for i in range(count))
    code = f"ld.shared::cluster{width}.b32 {{{registers}}}, [${count}];"
    return _ptx(code, [_remote(array, index, block)], outputs=count, memory=True)


def publish_stores() -> None:
    """Make the next cluster barrier cover this thread's writes to global memory too."""
    _ptx("fence.acq_rel.cluster;", [], outputs=0, memory=True)


def cluster_arrive() -> None:
    """The first half of a barrier. Those who wait will see this thread's writes to shared memory.

    The usual barrier publishes writes to global memory too, which takes several times as long.
    """
    _ptx("fence.release.sync_restrict::shared::cta.cluster;", [], outputs=0, memory=True)
    cute.arch.cluster_arrive_relaxed(aligned=True)


def cluster_wait() -> None:
    """The second half: wait until every thread of the cluster has arrived."""
    cute.arch.cluster_wait()


def full_cluster_barrier() -> None:
    """The usual barrier, both halves. It covers reads of other blocks' memory too."""
    cute.arch.cluster_arrive()
    cute.arch.cluster_wait()
