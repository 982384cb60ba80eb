"""Radix select by mass: the token at which a best-first prefix first reaches a target.

A block cuts a range of packed keys into a bin for each thread, and adds up each bin's weights. The
target falls in one bin, which is the next range. The search ends at a bin with one token.
"""

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64, Uint32

from course_lib.topk.cute_helpers import atomic_add, highest_bit

from .blocks import inclusive_scan, reduction_buffer, thread
from .nucleus import load_tile
from .weights import Filters, Packing, column_in, exponent_of, logit_in, packed, weight_of

HELD = 8  # tokens that a thread loads at a time
NO_KEY = -(2**62)
LOW, HIGH, COUNT, COLUMNS = range(4)  # a bin: its mass in two words, its tokens and their sum


class Shared(NamedTuple):
    sBins: cute.Tensor  # (threads, 4)
    sFound: cute.Tensor  # what the thread of the target's bin tells the others
    sSums: cute.Tensor
    sFloats: cute.Tensor


def shared_storage(allocator: Any, threads: int) -> Shared:
    return Shared(
        allocator.allocate_tensor(Int32, cute.make_layout((threads, 4))),
        allocator.allocate_tensor(Int64, cute.make_layout(5), 8),
        reduction_buffer(allocator, Int64, threads),
        reduction_buffer(allocator, Float32, threads),
    )


class Tokens(NamedTuple):
    """Those that are searched: a row's survivors if they were `listed`, or else all of it."""

    gX: cute.Tensor
    gSurvivors: cute.Tensor
    listed: Boolean
    count: Int32
    best: Float32
    bound: Float32  # no token below it matters


class Bins(NamedTuple):
    """A range of packed keys, cut from the top into bins of 2^shift."""

    top: Int64
    bottom: Int64
    shift: Int64


@cute.jit
def load_keys(tokens: Tokens, tile: Int32, threads: int, packing: Packing) -> cute.Tensor:
    rKeys = cute.make_rmem_tensor(HELD, Int64)
    rKeys.fill(NO_KEY)
    if tokens.listed:
        for i in cutlass.range_constexpr(HELD):
            place = (tile * HELD + i) * threads + thread()
            if place < tokens.count:
                rKeys[i] = tokens.gSurvivors[place]
    else:
        logits, tXcX = load_tile(tokens.gX, tile, threads, HELD * threads)
        for i in cutlass.range_constexpr(HELD):
            rKeys[i] = packed(logits[i], Int32(tXcX[i]), packing)
    return rKeys


@cute.jit
def add_to_bin(sBins: cute.Tensor, bin: Int32, weight: Int64) -> None:
    """Shared memory adds only 32 bits atomically, so whoever overflows the low word carries."""
    low = Uint32(weight)
    before = Uint32(atomic_add(sBins[None, LOW], bin, Int32(low)))
    high = Int32(weight >> 32) + Int32(before + low < low)
    if high != 0:
        atomic_add(sBins[None, HIGH], bin, high)


@cute.jit
def fill_bins(
    tokens: Tokens,
    bins: Bins,
    counting: Boolean,
    filters: Filters,
    packing: Packing,
    sBins: cute.Tensor,
) -> Int64:
    """One pass over the tokens. Returns the mass in this thread's bin."""
    threads = sBins.shape[0]
    sBins[thread(), None].fill(0)
    cute.arch.sync_threads()
    for tile in cutlass.range(cute.ceil_div(tokens.count, HELD * threads), unroll=1):
        rKeys = load_keys(tokens, tile, threads, packing)
        for i in cutlass.range_constexpr(HELD):
            if (rKeys[i] >= bins.bottom) & (rKeys[i] <= bins.top):
                weight = weight_of(exponent_of(logit_in(rKeys[i], packing), tokens.best, filters))
                bin = Int32((bins.top - rKeys[i]) >> bins.shift)
                if weight > 0:
                    add_to_bin(sBins, bin, weight)
                    if counting:
                        atomic_add(sBins[None, COUNT], bin, 1)
                        atomic_add(sBins[None, COLUMNS], bin, column_in(rKeys[i], packing))
    cute.arch.sync_threads()
    return (Int64(sBins[thread(), HIGH]) << 32) | Int64(Uint32(sBins[thread(), LOW]))


@cute.jit
def search(
    tokens: Tokens,
    by_count: Boolean,
    target: Int64,
    first_bin: Int64,
    filters: Filters,
    packing: Packing,
    smem: Shared,
) -> tuple[Int32, Int64, Int64]:
    """The last column of the shortest prefix whose mass or count reaches `target`, and its mass.

    Tokens that weigh nothing do not count. If no prefix is long enough, the mass is that of all.
    Every search of a row starts with the same bins, so each hands `first_bin`, the mass in this
    thread's, on to the next. It is -1 at first.
    """
    bin_bits = smem.sBins.shape[0].bit_length() - 1
    top, bottom = packed(tokens.best, 0, packing), packed(tokens.bound, -1, packing)
    before, column, mass = Int64(0), Int32(-1), Int64(0)
    counting, searching = by_count, Boolean(True)  # a search by mass need not count at first
    while searching:
        shift, in_bin = Int64(cutlass.max(highest_bit(top - bottom) + 1 - bin_bits, 0)), first_bin
        if counting | (first_bin < 0):
            in_bin = fill_bins(
                tokens, Bins(top, bottom, shift), counting, filters, packing, smem.sBins
            )
        first_bin = in_bin if first_bin < 0 else first_bin
        own = smem.sBins[thread(), None]
        masses, all_mass = inclusive_scan(in_bin, smem.sSums)
        amount, amounts, all_amounts = in_bin, masses, all_mass
        if by_count:
            amount = Int64(own[COUNT])
            amounts, all_amounts = inclusive_scan(amount, smem.sSums)
        if (amounts - amount < target) & (target <= amounts):
            smem.sFound[0] = Int64(thread())
            smem.sFound[1] = amounts - amount
            smem.sFound[2] = masses - in_bin
            smem.sFound[3] = in_bin
            smem.sFound[4] = Int64(own[COLUMNS] if counting & (own[COUNT] == 1) else Int32(-1))
        cute.arch.sync_threads()

        if all_amounts < target:
            mass, searching = all_mass, Boolean(False)
        else:
            top -= smem.sFound[0] << shift
            bottom = cutlass.max(bottom, top - (Int64(1) << shift) + 1)
            target -= smem.sFound[1]
            before += smem.sFound[2]
            column, mass = Int32(smem.sFound[4]), before + smem.sFound[3]
            counting, searching = Boolean(True), column < 0
    return column, mass, first_bin
