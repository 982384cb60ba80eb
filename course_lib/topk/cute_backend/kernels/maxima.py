"""Maxima first: the whole card reads a few very long rows, and writes one score for each KiB.

The k best groups, with ties going to the earlier group, hold every winner: a score in any other
group is beaten by k maxima. So the select kernel picks k of these maxima, and then takes a
second look at only those groups.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from ...cute_helpers import best_key, bits_of, warp_max
from ...cute_helpers.threads import lane, wait_for_input, warp
from ...cute_helpers.words import elements
from ..tuning import GROUP_VECTORS, MAXIMA_THREADS, TILE_VECTORS
from ..variants import WARP, Maxima
from .rows import load_tile, matrix, row_of, score_type
from .varlen import Windows, scores_of, windows_at

WARPS = MAXIMA_THREADS // WARP
GROUPS_A_WARP = TILE_VECTORS * WARP // GROUP_VECTORS


@cute.kernel
def group_maxima(
    mX: cute.Tensor, windows: Windows | None, mMaxima: cute.Tensor, blocks: Int32,
    config: cutlass.Constexpr[Maxima],
) -> None:  # fmt: skip
    wait_for_input(config.dependent)
    order, block = config.order, cute.arch.block_idx()[0]
    number = block // blocks
    row = row_of(scores_of(mX, windows, number), order)
    tile = (block - number * blocks) * WARPS + warp()

    once = cute.nvgpu.LoadCacheMode.STREAMING  # so that the scores do not push the maxima out of L2
    tXrX = load_tile(row, tile, lane(), (WARP, TILE_VECTORS), load_cache_mode=once)
    by_group = cute.logical_divide(tXrX, cute.make_layout(cute.size(tXrX) // GROUPS_A_WARP))
    mine, key = tile * GROUPS_A_WARP + lane(), Int32(0)
    for group in cutlass.range_constexpr(GROUPS_A_WARP):
        best = warp_max(best_key(elements(by_group[None, group]), order))
        if lane() == group:
            key = best
    if (lane() < GROUPS_A_WARP) & (mine < mMaxima.shape[1]):
        mMaxima[number, mine] = mMaxima.element_type(bits_of(key, order))


@cute.jit
def launch(
    scores: Int64, starts: Int64, lengths: Int64, maxima: Int64,  # addresses
    rows: Int32, row_stride: Int64, length: Int32,
    stream: CUstream, config: cutlass.Constexpr[Maxima],
) -> None:  # fmt: skip
    dtype, group = score_type(config.order), GROUP_VECTORS * config.order.per_vector
    mMaxima = matrix(dtype, maxima, (rows, cute.ceil_div(length, group)))
    blocks = cute.ceil_div(mMaxima.shape[1], GROUPS_A_WARP * WARPS)  # for each row
    mX = matrix(dtype, scores, (rows, length), row_stride)
    group_maxima(mX, windows_at(starts, lengths, config.varlen), mMaxima, blocks, config).launch(
        grid=[rows * blocks, 1, 1],
        block=[MAXIMA_THREADS, 1, 1],
        use_pdl=config.dependent,
        stream=stream,
    )
