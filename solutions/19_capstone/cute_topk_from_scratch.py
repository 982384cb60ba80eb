"""A complete top-k in the CuTe DSL, from a blank file (solution)

k threads each hold a score that reaches the bound, so no winner lies below it, and
a group whose maximum falls short has no winner. If the survivors overflow their
list, the k-th best of those that fitted is also reached by k scores, and is higher.
Packed keys are all different, so each such round drops most of a list, and the loop
ends. Every thread reads the same count, so all meet at the same barriers.
"""

from functools import reduce
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int16, Int32, Int64

from course_lib.topk.cute_helpers import (
    LOWEST_KEY,
    atomic_add,
    best_key,
    floor_of,
    index_in,
    key_of,
    pack,
    warp_sum,
)
from course_lib.topk.formats import BF16, FP16, FP32, Order

_VECTORS = 2  # 16-byte loads that a thread makes in a tile; more would lengthen the second look


_GROUPS = 8  # the most maxima that a thread keeps, each in a register


_CAPACITY = 1024  # survivors that there is room for. It must exceed k, and ranking is quadratic


class _Shared(NamedTuple):
    maxima: cute.Tensor  # each thread's best key
    chosen: cute.Tensor  # the groups that reach the bound
    survivors: cute.Tensor  # the scores that reach it, as packed keys
    winners: cute.Tensor  # the best k of those, best first
    bound: cute.Tensor
    counts: cute.Tensor  # of `chosen`, and of `survivors`


@cute.jit
def _whole_vectors(gRow: cute.Tensor, order: cutlass.Constexpr[Order]) -> tuple[cute.Tensor, Int32]:
    """The part of a row that aligned 16-byte loads cover, and the column where it starts."""
    n, address = cute.size(gRow), gRow.iterator.toint()
    start = cutlass.min(Int32(-address & 15) // order.size, n)
    length = cute.assume((n - start) // order.per_vector * order.per_vector, order.per_vector)
    first = address + start * order.size
    pointer = cute.make_ptr(gRow.element_type, first, cutlass.AddressSpace.gmem, assumed_align=16)
    return cute.make_tensor(pointer, cute.make_layout(length)), start


@cute.jit
def _best_in_tile(
    load: cute.TiledCopy,
    tXgX: cute.Tensor,
    tXcX: cute.Tensor,
    length: Int32,
    order: cutlass.Constexpr[Order],
) -> Int32:
    """The best key among this thread's vectors of one tile. Past the end they are padding."""
    tXrX = cute.make_rmem_tensor_like(tXgX)
    words = cute.recast_tensor(tXrX, Int32)
    words.fill(order.last_score)
    for vector in cutlass.range_constexpr(_VECTORS):
        if tXcX[0, vector] < length:
            cute.copy(load, tXgX[None, vector], tXrX[None, vector])
    return best_key([words[i] for i in range(cute.size(words))], order)


@cute.jit
def _kth_largest(sKeys: cute.Tensor, k: Int32, order: cutlass.Constexpr[Order]) -> Int32:
    """A key that at least k of `sKeys` reach, found by one warp from the top bit down."""
    keys = cute.local_partition(sKeys, cute.make_layout(32), cute.arch.lane_idx()).load()
    bound, reaching, bit = Int32(-order.sign), Int32(cute.size(sKeys)), Int32(8 * order.size - 1)
    while (bit >= 0) & (reaching > k):
        trial = bound + (Int32(1) << bit)
        count = warp_sum(sum([Int32(keys[i] >= trial) for i in range(cute.size(keys.shape))]))
        if count >= k:
            bound, reaching = trial, count
        bit -= 1
    return bound


@cute.jit
def _keep(key: Int32, column: Int32, bound: Int64, shared: _Shared) -> None:
    """If this score reaches the bound, count it, and store it if there is room."""
    sSurvivors = shared.survivors
    if pack(key, column) >= bound:
        slot = atomic_add(shared.counts, 1, 1)
        if slot < _CAPACITY:
            sSurvivors[slot] = pack(key, column)


@cute.jit
def _rank(count: Int32, threads: cutlass.Constexpr[int], shared: _Shared) -> None:
    """A survivor's rank is the number that beat it. Those with a rank under k are the winners."""
    sSurvivors, sWinners = shared.survivors, shared.winners
    for slot in range(cute.arch.thread_idx()[0], count, threads):
        mine, rank = sSurvivors[slot], Int32(0)
        for other in cutlass.range(count, unroll=4):
            rank += Int32(sSurvivors[other] > mine)
        if rank < cute.size(sWinners):
            sWinners[rank] = mine


@cute.kernel
def _topk_kernel(
    mX: cute.Tensor,
    mValues: cute.Tensor,
    mIndices: cute.Tensor,
    load: cute.TiledCopy,
    order: cutlass.Constexpr[Order],
) -> None:
    """`mX` and `mValues` hold the scores' bits. Block b serves row b."""
    tidx, row, threads = cute.arch.thread_idx()[0], cute.arch.block_idx()[0], load.size
    n, k, tile_size = mX.shape[1], mValues.shape[1], threads * _VECTORS * order.per_vector
    tiles = cute.ceil_div(n, tile_size)
    groups = min(tiles, _GROUPS)  # a thread's group g is its share of tiles g, g + groups, ...

    smem = cutlass.memory.SmemAllocator()
    sMaxima = smem.allocate_tensor(Int32, threads)
    sChosen = smem.allocate_tensor(Int16, threads * groups)
    sSurvivors = smem.allocate_tensor(Int64, _CAPACITY, byte_alignment=16)
    sWinners = smem.allocate_tensor(Int64, k)
    sBound, sCounts = smem.allocate_tensor(Int32, 1), smem.allocate_tensor(Int32, 2)
    shared = _Shared(sMaxima, sChosen, sSurvivors, sWinners, sBound, sCounts)

    # Load. Each thread keeps only the best key of each of its groups.
    gRow = mX[row, None]
    gBody, start = _whole_vectors(gRow, order)
    length = cute.size(gBody)
    gX = cute.local_tile(gBody, (tile_size,), (None,))  # (score, tile)
    cX = cute.local_tile(cute.make_identity_tensor(gBody.shape), (tile_size,), (None,))
    tXgX = load.get_slice(tidx).partition_S(gX)  # (score in a vector, vector, tile)
    tXcX = load.get_slice(tidx).partition_S(cX)
    rMaxima = cute.make_rmem_tensor(groups, Int32)
    for group in cutlass.range_constexpr(groups):
        best = Int32(-order.sign)
        for tile in range(group, tiles, groups):
            mine = tXgX[None, None, tile], tXcX[None, None, tile]
            best = cutlass.max(best, _best_in_tile(load, *mine, length, order))
        rMaxima[group] = best

    # Bound. If k threads each hold a score that reaches a key, no winner is below that key.
    sMaxima[tidx] = reduce(cutlass.max, [rMaxima[group] for group in range(groups)])
    cute.arch.sync_threads()
    if tidx < 32:
        key = _kth_largest(sMaxima, Int32(k), order)
        if tidx == 0:
            sBound[0], sCounts[0], sCounts[1] = key, 0, 0
    cute.arch.sync_threads()
    for group in cutlass.range_constexpr(groups):
        if rMaxima[group] >= sBound[0]:
            sChosen[atomic_add(sCounts, 0, 1)] = Int16(tidx + threads * group)
    cute.arch.sync_threads()

    a_group = (_VECTORS, cute.ceil_div(tiles, groups))
    bound, count = floor_of(sBound[0]), Int32(_CAPACITY + 1)
    while count > _CAPACITY:
        # Filter. All threads share the chosen groups' vectors, and then the row's loose ends.
        for job in range(tidx, sCounts[0] * cute.size(a_group), threads):
            (vector, turn), place = cute.idx2crd(job, (a_group, threads * groups))
            owner, first = cute.idx2crd(Int32(sChosen[place]), (threads, groups))
            theirs = (None, vector, first + turn * groups)
            column = load.get_slice(owner).partition_S(cX)[theirs][0]
            if column < length:
                bits = load.get_slice(owner).partition_S(gX)[theirs].load()
                for i in cutlass.range_constexpr(order.per_vector):
                    _keep(key_of(Int32(bits[i]), order), start + column + i, bound, shared)
        if tidx < n - length:
            loose = tidx if tidx < start else tidx + length
            _keep(key_of(Int32(gRow[loose]), order), loose, bound, shared)
        cute.arch.sync_threads()

        # Finish. If some survivors found no room, the k-th best of the others is a higher bound.
        count = sCounts[1]
        _rank(cutlass.min(count, _CAPACITY), threads, shared)
        cute.arch.sync_threads()
        if count > _CAPACITY:
            bound = sWinners[k - 1]
            if tidx == 0:
                sCounts[1] = 0
            cute.arch.sync_threads()

    if tidx < k:
        winner = index_in(sWinners[tidx])
        mValues[row, tidx], mIndices[row, tidx] = gRow[winner], Int64(winner)


@cute.jit
def cute_topk(
    mX: cute.Tensor,
    mValues: cute.Tensor,
    mIndices: cute.Tensor,
    largest: cutlass.Constexpr[bool],
    stream: CUstream,
) -> None:
    """Fill the (rows, k) `mValues` and `mIndices` with the best of each row of `mX`. k <= 256."""
    formats = {cutlass.Float32: FP32, cutlass.BFloat16: BF16, cutlass.Float16: FP16}
    order = Order(formats[mX.element_type], largest)
    bits = Int32 if order.size == 4 else Int16
    threads = 512 if mX.shape[1] * order.size > 2**17 else 256

    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), bits, num_bits_per_copy=128)
    load = cute.make_tiled_copy_tv(
        atom, cute.make_layout(threads), cute.make_layout(order.per_vector)
    )
    mBits, mValueBits = cute.recast_tensor(mX, bits), cute.recast_tensor(mValues, bits)
    _topk_kernel(mBits, mValueBits, mIndices, load, order).launch(
        grid=(mX.shape[0], 1, 1), block=(threads, 1, 1), stream=stream
    )
