"""Programs that use each modelled operation. One runs in every thread, and returns integers."""

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32, Int64, Uint32

from course_lib.topk.cute_helpers import instructions as hardware

THREADS = 64
arch = cute.arch


@cute.kernel
def kernel(x: cute.Tensor, out: cute.Tensor, program: cutlass.Constexpr):
    tx, ty, _ = arch.thread_idx()
    thread = tx + 16 * ty
    results = program(x, thread)
    for n in cutlass.range_constexpr(len(results)):
        out[arch.block_idx()[0], thread, n] = Int32(results[n])


@cute.jit
def run(x: cute.Tensor, out: cute.Tensor, program: cutlass.Constexpr):
    """`x` is an int32 matrix of 64 x 16."""
    kernel(x, out, program).launch(grid=(out.shape[0], 1, 1), block=(16, 4, 1))


def identities(x, thread):
    return [
        *arch.thread_idx(), *arch.block_idx(), *arch.block_dim(), *arch.grid_dim(),
        arch.lane_idx(), arch.warp_idx(), arch.lanemask_lt(),
    ]  # fmt: skip


def shuffles(x, thread):
    value, eights = x[thread, 0], (32 - 8) << 8
    wide = (Int64(value) << 20) + thread
    return [
        arch.shuffle_sync(value, 5),
        arch.shuffle_sync_up(value, 3),
        arch.shuffle_sync_down(value, 3),
        arch.shuffle_sync_bfly(value, 9),
        arch.shuffle_sync(value, x[thread, 1]),
        arch.shuffle_sync(value, 2, mask_and_clamp=eights | 31),
        arch.shuffle_sync_up(value, 3, mask_and_clamp=eights),
        arch.shuffle_sync_down(value, 3, mask_and_clamp=eights | 31),
        arch.shuffle_sync_bfly(value, 9, mask_and_clamp=eights | 31),
        arch.shuffle_sync_bfly(wide, 1) >> 16,
    ]


def votes(x, thread):
    value = x[thread, 0]
    kinds = ["add", "max", "min", "and", "or", "xor"]
    return [
        arch.vote_ballot_sync(value > 0),
        arch.vote_any_sync(thread == 40),
        arch.vote_all_sync(thread != 40),
        arch.warp_reduction_max(value),
        arch.warp_reduction_sum(value, threads_in_group=8),
        arch.warp_reduction_max(Float32(value)).bitcast(Int32),
        *(arch.warp_redux_sync(value, kind) for kind in kinds),
        arch.warp_redux_sync(Uint32(value), "max"),
    ]


def bits(x, thread):
    value = x[thread, 0] >> (thread % 32)
    a, b = x[thread, 2].bitcast(Float32), x[thread, 3].bitcast(Float32)
    floats = [arch.fmax(a, b), arch.fmin(a, b), arch.fmax(a, b, nan=True)]
    counts = [arch.popc(value), arch.clz(value), arch.bfind(value), arch.bfind(Uint32(value))]
    return [*counts, arch.brev(value), *(f.bitcast(Int32) for f in floats)]


@cute.jit
def atomics(x, thread):
    board = cutlass.memory.SmemAllocator().allocate_tensor(Int32, 16)
    if thread < 16:
        board[thread] = 7
    arch.sync_threads()
    value, first = x[thread, 0], board.iterator
    arch.atomic_add(first, value)
    arch.atomic_max(first + 1, value)
    arch.atomic_max(first + 2, Uint32(value))
    arch.atomic_min(first + 3, value)
    arch.atomic_or(first + 4, value & 0x1110)
    arch.atomic_and(first + 5, value | 6)
    arch.atomic_xor(first + 6, value)
    arch.atomic_exch(first + 7, Int32(9))
    arch.atomic_cas(first + 8, cmp=thread + 7, val=Int32(100))
    arch.sync_threads()
    return [board[i] for i in range(9)]


def views(x, thread):
    tile = cute.local_tile(x, (16, 8), (thread % 4, thread % 2))
    part = cute.local_partition(x, cute.make_layout((16, 4), stride=(4, 1)), thread)
    places = cute.local_tile(cute.make_identity_tensor(x.shape), (16, 8), (thread % 4, 1))
    tv = cute.make_layout(((4, 16), (4, 4)), stride=((256, 1), (64, 16)))
    mine = cute.composition(x, tv)[thread, None]
    column_of_tiles = cute.local_tile(x, (16, 8), (None, 1))
    swizzled = cute.make_composed_layout(cute.make_swizzle(2, 2, 3), 0, cute.make_layout((32, 8)))
    halves = cute.recast_tensor(x, cutlass.Int16)
    return [
        tile[3, 5], tile[21], part[1, 2], part[7], cute.size(part), *places[3, 5], mine[6],
        cute.elem_less(places[3, 5], (40, 14)), column_of_tiles[2, 3, thread % 4],
        cute.rank(column_of_tiles), cute.rank(mine), cute.rank(tile), swizzled((thread % 32, 3)),
        halves[thread, 3], cute.zipped_divide(x, (8, 4))[thread % 32, 5], cute.cosize(tv),
        cute.logical_divide(x, (8, 4))[(1, thread % 8), (2, 3)], *cute.idx2crd(thread, (4, 16)),
        cute.ceil_div(thread, 5), cute.round_up(thread, 8), (x.iterator + thread)[3],
    ]  # fmt: skip


def vectors(x, thread):
    row = x[thread, None]
    registers = cute.make_rmem_tensor(16, Int32)
    cute.autovec_copy(row, registers)
    values = row.load()
    clipped = cute.where(values > 0, values, -values) + 1
    scratch = cute.make_rmem_tensor_like(row)
    scratch.store(clipped)
    registers[thread % 16] = 5
    return [
        registers[3], clipped[7], scratch[thread % 16],
        values.to(Float32).reduce(cute.ReductionOp.MAX, -5.0, 0),
        values.reduce(cute.ReductionOp.ADD, 3, 0),
        values.to(Float32)[2].bitcast(Int32),
    ]  # fmt: skip


def hardware_on_words(x, thread):
    results = []
    for column in range(0, 12, 4):
        a, b, c = (x[thread, column + i] for i in range(3))
        for kind in ("f32", "bf16x2", "f16x2"):
            results += [hardware.greater(a, b, kind), hardware.lesser(a, b, kind)]
            results += [hardware.multiply_add(a, b, c, kind)]
        results += [hardware.permute_bytes(a, b, choice) for choice in (0x1010, 0xBB99, 0x7F52)]
        results += [Int32(hardware.advance(Int64(a), b, 8) >> 3), hardware.count_bits(a)]
        results += [hardware.highest_bit(a), hardware.highest_bit(Int64(a) * Int64(b))]
        results += [hardware.blend(a, b, 0x1FF), hardware.multiply_high(a, b)]
    return results


def hardware_in_warps(x, thread):
    value, address = x[thread, 0], x.iterator.toint() + 64 * thread
    return [
        hardware.warp_max(value), hardware.warp_min(value), hardware.warp_sum(value),
        hardware.shuffle_up(value, 2), hardware.shuffle_xor(value, Int32(5)),
        hardware.shuffle(value, x[thread, 1]), hardware.shuffle(Int64(value) << 9, thread + 3) >> 8,
        hardware.ballot(value > 0), hardware.load(address + 2, 2), hardware.load(address, 4),
        *hardware.load_vector(address + 16, thread % 3 == 0, -5),
    ]  # fmt: skip
