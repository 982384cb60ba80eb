"""The draw, by a block for each row, from the shortest list that is sure to hold the token.

the row has                               the block reads
a k, and `topk` has found that many       the winners, one to a thread: a scan gives every prefix
no k, and its survivors fitted their list those, a few times: see `nucleus.py` and `search.py`
anything else, such as a NaN in its top k the whole row, as often
"""

import math
import operator

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Float32, Int32, Int64
from cutlass.memory import SmemAllocator

from ..settings import FIELDS, LOG2_E, TILE, WEIGHT_BITS, Variant
from . import nucleus
from .blocks import block_reduce, inclusive_scan, thread, wait_for_earlier_kernel
from .nucleus import BEST, BOUND, LIKELY, LISTED, TOTAL, Lists, best_of, fmax, load_tile, masses_of
from .search import HELD, Shared, Tokens, search, shared_storage
from .weights import (
    NO_LOGIT,
    Filters,
    Options,
    Packing,
    exponent_of,
    filters_of,
    k_given,
    nucleus_of,
    packing_for,
    target_of,
    tensor_at,
    weight_of,
)


def logprob_of(exponent: Float32, kept: Int64) -> Float32:
    return (exponent - cute.math.log2(Float32(kept) * 2.0**-WEIGHT_BITS)) * (1 / LOG2_E)


@cute.jit
def draw_from_winners(
    logit: Float32, best: Float32, filters: Filters, smem: Shared
) -> tuple[Boolean, Float32]:
    """Thread i has the i-th best logit. Says whether that is the one drawn, and its logprob."""
    exponent = exponent_of(logit, best, filters)
    weight = weight_of(exponent) if thread() < k_given(best, filters) else Int64(0)
    prefix, total = inclusive_scan(weight, smem.sSums)
    is_kept = (prefix - weight < nucleus_of(total, filters)) & (exponent >= filters.least_exponent)
    kept = block_reduce(weight if is_kept else Int64(0), operator.add, smem.sSums)
    target = target_of(kept, filters)
    return (prefix - weight < target) & (target <= prefix), logprob_of(exponent, kept)


@cute.jit
def weigh_row(gX: cute.Tensor, filters: Filters, smem: Shared) -> tuple[Float32, Int64, Int64]:
    """Its best logit, its mass, and the mass that min-p lets through."""
    threads = smem.sBins.shape[0]
    tiles = cute.ceil_div(cute.size(gX), HELD * threads)
    best, total, likely = Float32(NO_LOGIT), Int64(0), Int64(0)
    for tile in cutlass.range(tiles, unroll=1):
        best = best_of(load_tile(gX, tile, threads, HELD * threads)[0], best)
    best = block_reduce(best, fmax, smem.sFloats)
    for tile in cutlass.range(tiles, unroll=1):
        masses = masses_of(load_tile(gX, tile, threads, HELD * threads)[0], best, filters)
        total, likely = total + masses[0], likely + masses[1]
    total = block_reduce(total, operator.add, smem.sSums)
    return best, total, block_reduce(likely, operator.add, smem.sSums)


@cute.jit
def draw_by_searching(
    tokens: Tokens, total: Int64, likely: Int64, filters: Filters, packing: Packing, smem: Shared
) -> tuple[Int32, Float32]:
    """Top-k, top-p and the draw are each a search. A loop makes one copy of its code serve all."""
    k, kept, column = k_given(tokens.best, filters), total, Int32(-1)
    first_bin = Int64(-1)
    for step in cutlass.range(3, unroll=1):
        wanted, target = k > 0, Int64(k)
        if step == 1:
            wanted, target = filters.top_p < 1, nucleus_of(kept, filters)
        if step == 2:
            kept = cutlass.min(kept, likely)
            wanted, target = Boolean(True), target_of(kept, filters)
        if wanted:
            column, mass, first_bin = search(
                tokens, step == 0, target, first_bin, filters, packing, smem
            )
            kept = mass if step < 2 else kept
    exponent = exponent_of(Float32(tokens.gX[column]), tokens.best, filters)
    return column, logprob_of(exponent, kept)


@cute.kernel
def draw(
    mX: cute.Tensor,
    mValues: cute.Tensor,
    mIndices: cute.Tensor,
    options: Options,
    lists: Lists,
    mTokens: cute.Tensor,
    mLogprobs: cute.Tensor,
    config: cutlass.Constexpr[Variant],
) -> None:
    smem, row = shared_storage(SmemAllocator(), config.threads), Int32(cute.arch.block_idx()[0])
    gX, vocabulary, winners = mX[row, None], mX.shape[1], mValues.shape[1]
    gSummary, gSurvivors = lists.mSummary[row, None], lists.mSurvivors[row, None]
    wait_for_earlier_kernel(config.dependent)
    best, logit, token = Float32(math.nan), Float32(NO_LOGIT), Int64(-1)
    if winners > 0:
        best = Float32(mValues[row, 0])  # `topk` puts any NaN first
    if thread() < winners:
        logit, token = Float32(mValues[row, thread()]), mIndices[row, thread()]
    filters = filters_of(options, row, vocabulary)

    writes, logprob = thread() == 0, Float32(NO_LOGIT)
    if (filters.k > 0) & (filters.k <= winners) & (best > NO_LOGIT):
        writes, logprob = draw_from_winners(logit, best, filters, smem)
    else:
        count, listed = vocabulary, Boolean(False)
        total, likely, bound, token = Int64(0), Int64(0), Float32(NO_LOGIT), Int64(-1)
        if (filters.k <= 1) & (cute.size(gSurvivors) > 0):
            count, total, likely = Int32(gSummary[LISTED]), gSummary[TOTAL], gSummary[LIKELY]
            best = Int32(gSummary[BEST]).bitcast(Float32)
            bound = Int32(gSummary[BOUND]).bitcast(Float32)
            listed = count <= cute.size(gSurvivors)
        else:
            best, total, likely = weigh_row(gX, filters, smem)
            bound = fmax(best - (WEIGHT_BITS + 1) / filters.scale, Float32(NO_LOGIT))
        if best > NO_LOGIT:
            count = count if listed else vocabulary
            tokens = Tokens(gX, gSurvivors, listed, count, best, bound)
            packing = packing_for(config.dtype, vocabulary)
            column, logprob = draw_by_searching(tokens, total, likely, filters, packing, smem)
            token = Int64(column)
    if writes:
        mTokens[row] = token
        if cute.size(mLogprobs) > 0:
            mLogprobs[row] = logprob


@cute.jit
def launch(
    logits: Int64,
    rows: Int32,
    row_stride: Int64,
    vocabulary: Int32,
    values: Int64,
    indices: Int64,
    winners: Int32,
    scratch: Int64,
    capacity: Int32,
    tokens: Int64,
    logprobs: Int64,
    temperature: Float32,
    temperatures: Int64,
    k: Int32,
    ks: Int64,
    k_bytes: Int32,
    top_p: Float32,
    top_ps: Int64,
    min_p: Float32,
    min_ps: Int64,
    uniforms: Int64,
    stream: CUstream,
    config: cutlass.Constexpr[Variant],
) -> None:
    """`values` and `indices` are each row's `winners` best, if that is not 0.

    If `capacity` is not 0, `scratch` has `choice.scratch_width` 64-bit words for each row.
    """
    dtype, tiles = getattr(cutlass, config.dtype), cute.ceil_div(vocabulary, TILE)
    options = Options(
        temperature, temperatures, k, ks, k_bytes, top_p, top_ps, min_p, min_ps, uniforms
    )
    mX = tensor_at(dtype, logits, (rows, vocabulary), (row_stride, 1))
    mValues = tensor_at(dtype, values, (rows, winners), (Int64(winners), 1))
    mIndices = tensor_at(Int64, indices, (rows, winners), (Int64(winners), 1))
    width = Int64(FIELDS + tiles + capacity)
    lists = Lists(
        tensor_at(Float32, scratch + 8 * FIELDS, (rows, tiles, 2), (2 * width, 2, 1)),
        tensor_at(Int64, scratch, (rows, FIELDS), (width, 1)),
        tensor_at(Int64, scratch + 8 * Int64(FIELDS + tiles), (rows, capacity), (width, 1)),
    )
    mTokens = tensor_at(Int64, tokens, rows)
    mLogprobs = tensor_at(Float32, logprobs, rows * Int32(logprobs != 0))

    if capacity > 0:
        nucleus.estimate_mass(mX, options, lists, config).launch(
            grid=[rows * tiles, 1, 1],
            block=[nucleus.THREADS, 1, 1],
            use_pdl=config.dependent,
            stream=stream,
        )
        nucleus.list_survivors(mX, options, lists, config).launch(
            grid=[rows * tiles, 1, 1],
            block=[nucleus.THREADS, 1, 1],
            use_pdl=config.dependent,
            stream=stream,
        )
    draw(mX, mValues, mIndices, options, lists, mTokens, mLogprobs, config).launch(
        grid=[rows, 1, 1],
        block=[config.threads, 1, 1],
        min_blocks_per_mp=1024 // config.threads,
        preferred_smem_carveout=100,  # as `topk` has it, so that an SM need not drain in between
        use_pdl=config.dependent,
        stream=stream,
    )
