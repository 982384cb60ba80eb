"""Bound and filter for a row with no k: two passes by the whole card, which list its nucleus.

Tokens that each have less than a share s / V of the mass have less than s together. So with
s = 1 - top_p, none of them is in the nucleus. The first pass estimates the mass, and the second
adds it up exactly and lists the tokens that reach that bound.
"""

import operator
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32, Int64
from cutlass.memory import SmemAllocator

from ..settings import FIELDS, TILE, Variant
from .blocks import block_reduce, inclusive_scan, reduction_buffer, thread, wait_for_earlier_kernel
from .weights import (
    NO_LOGIT,
    Filters,
    Options,
    exponent_of,
    filters_of,
    packed,
    packing_for,
    share_of,
    weight_of,
)

THREADS = 256
MARGIN = 0.125  # on the bound's exponent: far more than the error of the estimate
LISTED, TOTAL, LIKELY, BEST, BOUND = range(FIELDS)  # a row's summary. The last two are floats' bits


class Lists(NamedTuple):
    """What these kernels leave in global memory, with a row of each for each row of logits."""

    mTiles: cute.Tensor  # (rows, tiles, 2): a tile's best logit, and its shares of that one's
    mSummary: cute.Tensor  # (rows, FIELDS)
    mSurvivors: cute.Tensor  # (rows, capacity), as packed keys in no order


@cute.jit
def load_tile(gX: cute.Tensor, tile: Int32, threads: int, size: int) -> tuple[Any, Any]:
    """A thread's logits of a tile, in fp32, and their columns. A row may start at any address."""
    lanes = cute.make_layout(threads)
    cX = cute.local_tile(cute.make_identity_tensor(cute.size(gX)), (size,), (tile,))
    tXgX = cute.local_partition(cute.local_tile(gX, (size,), (tile,)), lanes, thread())
    tXcX = cute.local_partition(cX, lanes, thread())
    tXrX = cute.make_rmem_tensor(size // threads, gX.element_type)
    tXrX.fill(NO_LOGIT)
    for i in cutlass.range_constexpr(size // threads):
        if tXcX[i] < cute.size(gX):
            tXrX[i] = tXgX[i]
    return tXrX.load().to(Float32), tXcX


@cute.jit
def best_of(logits: Any, best: Float32) -> Float32:
    """A NaN is passed over."""
    for i in cutlass.range_constexpr(cute.size(logits.shape)):
        best = fmax(best, logits[i])
    return best


def fmax(a: Float32, b: Float32) -> Float32:
    return Float32(cute.arch.fmax(a, b))


@cute.jit
def masses_of(logits: Any, best: Float32, filters: Filters) -> tuple[Int64, Int64]:
    """Their mass, and that of those which min-p lets through."""
    total, likely = Int64(0), Int64(0)
    for i in cutlass.range_constexpr(cute.size(logits.shape)):
        exponent = exponent_of(logits[i], best, filters)
        weight = weight_of(exponent)
        total += weight
        likely += weight if exponent >= filters.least_exponent else Int64(0)
    return total, likely


def row_and_tile(lists: Lists) -> tuple[Int32, Int32]:
    block, tiles = Int32(cute.arch.block_idx()[0]), lists.mTiles.shape[1]
    return block // tiles, block % tiles


@cute.kernel
def estimate_mass(
    mX: cute.Tensor, options: Options, lists: Lists, config: cutlass.Constexpr[Variant]
) -> None:
    sFloats = reduction_buffer(SmemAllocator(), Float32, THREADS)
    row, tile = row_and_tile(lists)
    wait_for_earlier_kernel(config.dependent)
    logits, _ = load_tile(mX[row, None], tile, THREADS, TILE)
    filters = filters_of(options, row, mX.shape[1])
    if filters.k <= 1:  # a greedy row's list is just its best logits
        best, shares = block_reduce(best_of(logits, Float32(NO_LOGIT)), fmax, sFloats), Float32(0)
        for i in cutlass.range_constexpr(TILE // THREADS):
            shares += share_of(exponent_of(logits[i], best, filters))
        shares = block_reduce(shares, operator.add, sFloats)
        if thread() == 0:
            lists.mTiles[row, tile, 0] = best
            lists.mTiles[row, tile, 1] = shares
        if (tile == 0) & (thread() <= LIKELY):
            lists.mSummary[row, thread()] = Int64(0)


@cute.jit
def best_and_bound(
    gTiles: cute.Tensor, vocabulary: Int32, filters: Filters, sFloats: cute.Tensor
) -> tuple[Float32, Float32]:
    """The row's best logit, and one below which no token can be kept or drawn."""
    best, shares = Float32(NO_LOGIT), Float32(0)
    for tile in cutlass.range(thread(), gTiles.shape[0], THREADS):
        best = fmax(best, gTiles[tile, 0])
    best = block_reduce(best, fmax, sFloats)
    for tile in cutlass.range(thread(), gTiles.shape[0], THREADS):
        shares += gTiles[tile, 1] * share_of(exponent_of(gTiles[tile, 0], best, filters))
    shares = block_reduce(shares, operator.add, sFloats)
    # With no top-p, the draw itself goes no further than the uniform's share of the mass.
    rest = 1 - (filters.top_p if filters.top_p < 1 else filters.uniform)
    least = fmax(cute.math.log2(rest * shares / Float32(vocabulary)), filters.least_exponent)
    bound = fmax(best + (least - MARGIN) / filters.scale, Float32(NO_LOGIT))
    return best, best if filters.k == 1 else bound


def add_to(gSummary: cute.Tensor, field: int, amount: Int64) -> Int64:
    pointer = (gSummary.iterator + field).llvm_ptr
    return Int64(cute.arch.atomic_add(pointer, amount, sem="relaxed", scope="gpu"))


@cute.kernel
def list_survivors(
    mX: cute.Tensor, options: Options, lists: Lists, config: cutlass.Constexpr[Variant]
) -> None:
    allocator = SmemAllocator()
    sSums = reduction_buffer(allocator, Int64, THREADS)
    sFloats = reduction_buffer(allocator, Float32, THREADS)
    row, tile = row_and_tile(lists)
    gSummary, gSurvivors = lists.mSummary[row, None], lists.mSurvivors[row, None]
    packing = packing_for(config.dtype, mX.shape[1])
    wait_for_earlier_kernel(config.dependent)
    logits, tXcX = load_tile(mX[row, None], tile, THREADS, TILE)
    filters = filters_of(options, row, mX.shape[1])
    if filters.k <= 1:
        best, bound = best_and_bound(lists.mTiles[row, None, None], mX.shape[1], filters, sFloats)
        count = Int32(0)
        for i in cutlass.range_constexpr(TILE // THREADS):
            count += Int32((logits[i] >= bound) & (logits[i] > NO_LOGIT))
        through, listed = inclusive_scan(Int64(count), sSums)
        first = Int64(0)
        if thread() == 0:  # its answer is not needed until the masses have been added up
            first = add_to(gSummary, LISTED, listed)
        total, likely = masses_of(logits, best, filters)
        total = block_reduce(total, operator.add, sSums)
        likely = block_reduce(likely, operator.add, sSums)
        if thread() == 0:
            add_to(gSummary, TOTAL, total)
            add_to(gSummary, LIKELY, likely)
            if tile == 0:
                gSummary[BEST] = Int64(best.bitcast(Int32))
                gSummary[BOUND] = Int64(bound.bitcast(Int32))
            sSums[0] = first
        cute.arch.sync_threads()
        place = Int32(sSums[0] + through) - count
        if place + count <= cute.size(gSurvivors):  # if not, the draw will read the whole row
            for i in cutlass.range_constexpr(TILE // THREADS):
                if (logits[i] >= bound) & (logits[i] > NO_LOGIT):
                    gSurvivors[place] = packed(logits[i], Int32(tXcX[i]), packing)
                    place += 1
