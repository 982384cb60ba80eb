"""Instructions of a thread, a warp and a cluster, on plain `Int32` values.

Most are one call of `cute.arch`, with the options that a top-k kernel wants.
"""

from typing import Any

import cutlass.cute as cute
from cutlass import Boolean, Int32, Int64, Uint32, Uint64
from cutlass._mlir.dialects import llvm

from course_lib.topk.formats import Format


def _words(code: str, outputs: int, inputs: list[Any]) -> list[Int32]:
    """A line of PTX that writes the words {$w0}, {$w1}, ... and reads {$r0}, {$r1}, ..."""
    words = cute.arch.inline_ptx(code, write_only_types=[Int32] * outputs, read_only_args=inputs)
    return [words] if outputs == 1 else list(words)


def on_scores(operation: str, words: list[Any], format: Format) -> Int32:
    """A floating-point instruction such as "max.NaN", on each of the scores that words hold."""
    # `cute.arch.inline_ptx` would write a constant word as an integer, which PTX refuses here.
    operands = ", ".join(f"${i}" for i in range(1 + len(words)))
    code, sources = f"{operation}.{format.kind} {operands};", [Int32(w).ir_value() for w in words]
    return Int32(llvm.inline_asm(Int32.mlir_type, sources, code, "=r" + ",r" * len(words)))


def count_bits(bits: Int32) -> Int32:
    """How many bits are set."""
    return cute.arch.popc(Int32(bits))


def highest_bit(bits: Int32 | Int64) -> Int32:
    """The position of the highest set bit, or -1 if there is none."""
    return Int32(cute.arch.bfind(Uint64(bits) if bits.width == 64 else Uint32(bits)))


def load_vector(address: Int64, wanted: Boolean, padding: int, once: bool = False) -> list[Int32]:
    """The four words at a 16-byte aligned address; or, touching no memory, four of `padding`.

    `once` tells the caches that the words will not be read again soon.
    """
    words = [f"{{$w{i}}}" for i in range(4)]
    fill = " ".join(f"mov.b32 {word}, {padding};" for word in words)
    load = f"ld.global{'.cs' * once}.v4.b32 {{{', '.join(words)}}}, [a];"
    start = ".reg .pred p; .reg .b64 a; mov.b64 a, {$r0}; setp.ne.s32 p, {$r1}, 0;"
    return _words(f"{{ {start} {fill} @p {load} }}", 4, [Int64(address), Int32(wanted)])


def prefetch_line(pointer: cute.Pointer) -> None:
    """Start bringing a cache line to L2. `cute.arch.prefetch` does not build for sm_80."""
    cute.arch.inline_ptx("prefetch.global.L2 [{$r0}];", read_only_args=[pointer.toint()])


def atomic_add(array: cute.Tensor, index: Int32, amount: Int32 | int) -> Int32:
    """Add to an `Int32` in this block's shared memory, and return what it held before."""
    return cute.arch.atomic_add(array.iterator + index, Int32(amount), sem="relaxed", scope="cta")


def wait_for_earlier_kernels() -> None:
    """A dependent launch starts early, and must wait here before it touches global memory."""
    cute.arch.griddepcontrol_wait()


def let_next_kernel_start() -> None:
    """Allow a dependent launch to get ready while this kernel still runs."""
    cute.arch.griddepcontrol_launch_dependents()


# A warp. All 32 lanes must make these calls together.


def warp_max(value: Int32) -> Int32:
    """The greatest of the lanes' values, in every lane."""
    return Int32(cute.arch.warp_redux_sync(Int32(value), "max"))


def warp_min(value: Int32) -> Int32:
    """The least of the lanes' values, in every lane."""
    return Int32(cute.arch.warp_redux_sync(Int32(value), "min"))


def warp_sum(value: Int32) -> Int32:
    """The sum of the lanes' values, in every lane."""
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


# A cluster: blocks that run at the same time and can reach each other's shared memory


def read_remote(array: cute.Tensor, index: Int32, block: Int32, count: int = 1) -> list[Int32]:
    """1, 2 or 4 aligned `Int32` elements of `array`, as the cluster's block `block` holds it."""
    address = Int32(cute.arch.map_dsmem_ptr(array.iterator + index, block).toint())
    words = ", ".join(f"{{$w{i}}}" for i in range(count))
    width = f".v{count}" if count > 1 else ""
    return _words(f"ld.shared::cluster{width}.b32 {{{words}}}, [{{$r0}}];", count, [address])


def cluster_arrive() -> None:
    """The first half of a barrier. Those who wait will see this thread's writes to shared memory.

    The usual barrier publishes writes to global memory too, which takes several times as long.
    """
    cute.arch.inline_ptx("fence.release.sync_restrict::shared::cta.cluster;")
    cute.arch.cluster_arrive_relaxed(aligned=True)


def cluster_wait() -> None:
    """The second half: wait until every thread of the cluster has arrived."""
    cute.arch.cluster_wait()
