"""The counting sort, which puts the survivors into bins, the best bin first.

Count the survivors in each bin, scan the counts to find where each bin starts, and scatter. In a
cluster, each block counts and scatters its own survivors, and receives a share of the bins.
"""

import functools
import itertools
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from ....cute_helpers import atomic_add, floor_of, highest_bit, key_in, pack
from ....cute_helpers.threads import thread
from ....integers import log2
from ...tuning import CROWDED_BIN, CROWDED_BIN_OF_CLUSTER, RIVALS
from ...variants import Select
from ..rows import Row
from . import cluster
from .storage import Shared
from .survivors import Survivors, clear_counts, nothing, survivor
from .team import block_exclusive_scan, block_in_team, sync_block

PLACE_BITS = 16  # In a cluster, the bits above a bin's next place say which block owns the bin.
CDF_STEPS = 256  # a CDF counts in these parts of a bin


def mul_hi(a: Int32, b: Int32 | int) -> Int32:
    return Int32(cute.arch.mul_hi(Uint32(a), Uint32(b)))


class BinMap(NamedTuple):
    """Equal bins from the best survivor down to the bound.

    With a `cdf` they are *equalised*: equal bin b is stretched over cdf[b] to cdf[b + 1].
    """

    low: Int32  # the bound
    shift: Int32  # which leaves the range from 2^29 to 2^30 wide
    top: Int32  # the best packed key there can be, shifted
    scale: Int32  # bins for each 2^32 of the distance from `top`
    cdf: cute.Tensor | None


def bin_map(survivors: Survivors, bins: int, cdf: cute.Tensor | None = None) -> BinMap:
    shift = highest_bit(survivors.best - survivors.low) + 3
    top = Int32(pack(survivors.best, 0) >> Int64(shift))
    bottom = Int32(floor_of(survivors.low) >> Int64(shift))
    # Division is slow. For x from 1 to 2, 4 (3 - x) / 9 is a little less than 1 / x.
    scale = mul_hi((3 << 29) - (top - bottom), 64 * bins * 4 // 9)
    return BinMap(survivors.low, shift, top, scale, cdf)


def bin_of(packed: Int64, bins: BinMap) -> Int32:
    distance = bins.top - Int32(packed >> Int64(bins.shift))
    bin = mul_hi(distance, bins.scale)
    if bins.cdf is None:
        return bin
    start, end, fraction = bins.cdf[bin], bins.cdf[bin + 1], distance * bins.scale
    return Int32(Uint32(start + mul_hi(fraction, end - start)) // CDF_STEPS)


@cute.jit
def count(packed: Int64, bins: BinMap, smem: Shared) -> None:
    if key_in(packed) >= bins.low:
        atomic_add(smem.counts, bin_of(packed, bins), 1)


@cute.jit
def owner_of(before: Int32, after: Int32, k: Int32, smem: Shared, config: Select) -> Int32:
    """The block that gets this thread's bins, which fill the places from `before` to `after`.

    Each block gets about the same power of two of the k places, and notes which they are.
    """
    shift, last_thread = highest_bit((k - 1) >> log2(config.blocks)) + 1, config.threads - 1
    for side in cutlass.range_constexpr(2):
        cut = cutlass.min((block_in_team(config) + side) << shift, k)
        if (before < cut) & ((cut <= after) | (thread() == last_thread)):
            if cutlass.const_expr(side == 0):
                smem.first[0] = after
            else:
                smem.last[0] = after
                for i in cutlass.range_constexpr(RIVALS):  # the ranking reads a little past the end
                    smem.binned[after + i] = nothing()
    return before >> shift if before < k else Int32(config.blocks)


@cute.jit
def scan(k: Int32, smem: Shared, config: Select) -> None:
    """Turn each count into the place for this block's next survivor in that bin."""
    each, blocks = config.sort_bins // config.threads, range(config.blocks)
    mine = [thread() * each + i for i in range(each)]
    sync_block(config)
    if cutlass.const_expr(config.blocks == 1):
        table = [[smem.counts[bin]] for bin in mine]
    else:
        cluster.gather_counts(smem, config)
        table = [[Int32(smem.peer_counts[bin, block]) for block in blocks] for bin in mine]
    sizes = [sum(counts) for counts in table]
    totals = list(itertools.accumulate(sizes, initial=Int32(0)))
    before, _ = block_exclusive_scan(totals[-1], smem, config)
    after, first = before + totals[-1], before
    if cutlass.const_expr(config.blocks > 1):
        first += owner_of(before, after, k, smem, config) << PLACE_BITS
    for i in cutlass.range_constexpr(each):
        earlier = [table[i][block] * Int32(block < block_in_team(config)) for block in blocks]
        smem.counts[mine[i]] = first + totals[i] + sum(earlier)
        if cutlass.const_expr(config.blocks > 1):
            smem.starts[mine[i] + 1] = before + totals[i + 1]
    if thread() == config.threads - 1:
        smem.starts[0], smem.inside[0] = 0, after
    fullest = functools.reduce(cutlass.max, sizes)
    crowded = CROWDED_BIN if cutlass.const_expr(config.blocks <= 2) else CROWDED_BIN_OF_CLUSTER
    if (fullest > crowded) & (before < k):
        cute.arch.atomic_max(smem.fullest, fullest, sem="relaxed", scope="cta")
    sync_block(config)


@cute.jit
def scatter(kept: Int32, bins: BinMap, smem: Shared, config: Select) -> None:
    for slot in cutlass.range(thread(), kept, config.threads, unroll=1):
        packed = smem.packed[slot]
        if key_in(packed) >= bins.low:
            place = atomic_add(smem.counts, bin_of(packed, bins), 1)
            if cutlass.const_expr(config.blocks == 1):
                smem.binned[place] = packed
            elif place >> PLACE_BITS < config.blocks:  # or else the bin holds no winner
                cluster.send_key(packed, place & (2**PLACE_BITS - 1), place >> PLACE_BITS, smem)


@cute.jit
def equalise(survivors: Survivors, inside: Int32, smem: Shared, config: Select) -> BinMap:
    """Make a CDF of where the bins start, for new bins that fill evenly, and forget the counts."""
    steps, stretch = config.histogram_bins, (CDF_STEPS * config.sort_bins - 1) // inside
    starts = smem.counts if cutlass.const_expr(config.blocks == 1) else smem.starts
    for i in cutlass.range(thread(), steps + 1, config.threads, unroll=1):
        start = starts[i * config.sort_bins // steps] if i < steps else inside
        smem.histogram[i] = start * stretch
    cluster.start_over(smem, config)
    cluster.wait_until_open(config)
    clear_counts(smem)
    if thread() == 0:
        smem.fullest[0], smem.equalised[0] = 0, 1
    sync_block(config)
    return bin_map(survivors, steps, smem.histogram)


@cute.jit
def sort_into_bins(survivors: Survivors, k: Int32, row: Row, smem: Shared, config: Select) -> Int32:
    """Fill `binned` with the survivors that reach the team's bound. Returns their number.

    Only the bins of the first k matter. In a cluster they are still on their way.
    """
    bins, kept = bin_map(survivors, config.sort_bins), survivors.total
    if cutlass.const_expr(config.blocks > 1):
        kept = cutlass.min(smem.kept[0], kept)
    for slot in cutlass.range(thread(), kept, config.threads, unroll=1):
        smem.packed[slot] = packed = survivor(slot, row, smem, config)
        count(packed, bins, smem)
    scan(k, smem, config)

    inside = smem.inside[0]
    if smem.fullest[0] == 0:
        scatter(kept, bins, smem, config)
    else:  # Now that we know where the survivors crowd, count again with better bins.
        even = equalise(survivors, inside, smem, config)
        for slot in cutlass.range(thread(), kept, config.threads, unroll=1):
            count(smem.packed[slot], even, smem)
        scan(k, smem, config)
        scatter(kept, even, smem, config)

    if cutlass.const_expr(config.blocks == 1):
        if thread() < RIVALS:  # the ranking reads a little past the end
            smem.binned[inside + thread()] = nothing()
        sync_block(config)
    else:
        cluster.expect(cluster.KEYS, 8 * (smem.last[0] - smem.first[0]), smem)
    return inside
