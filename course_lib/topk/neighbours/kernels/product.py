"""queries @ corpus.T, one tile at a time, for an epilogue to use and forget.

A CTA keeps its queries, and walks over tiles of the corpus. Its warps have three jobs:

    producer     one warp asks TMA for each block of 64 columns, into a ring of stages
    norms        two or four warps square the corpus rows as they pass
    consumers    up to four warpgroups multiply 64 queries each by the tile, with `wgmma`

They meet only at mbarriers. So while one consumer is in its epilogue, the others keep the tensor
cores busy, and the corpus's norms cost no second pass over it.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32
from cutlass.cute.nvgpu import OperandMajorMode, cpasync, warpgroup

from course_lib.topk.neighbours.variant import (
    MMA_M,
    QUAD,
    TILE_K,
    TILE_N,
    WARP,
    WARPGROUP,
    Variant,
)

from . import metrics
from .matrices import ELEMENTS, VECTOR, Source
from .pipeline import Pipeline, is_producer, query_stage, tile_at, warpgroup_index
from .rings import arrive, wait_until_empty, wait_until_full

MMA_K = 16  # columns that one `wgmma` multiplies
LOADS = 4  # vectors of each query that a thread asks for before it waits for any
PREFETCHED = 8  # steps for each CTA: 17 MB on the whole card, a third of its L2


def make_tiled_mma(variant: Variant) -> cute.TiledMma:
    """One 64 x 128 x 16 `wgmma` for each consumer, stacked along the queries."""
    op = warpgroup.MmaF16BF16Op(
        ELEMENTS[variant.dtype],
        Float32,
        (MMA_M, TILE_N, MMA_K),
        warpgroup.OperandSource.SMEM,
        OperandMajorMode.K,
        OperandMajorMode.K,
    )
    return cute.make_tiled_mma(cute.make_mma_atom(op), (variant.warpgroups, 1, 1))


# The producer and the norms


def partition(source: Source, sX: cute.Tensor, gX: cute.Tensor) -> tuple[cute.Tensor, cute.Tensor]:
    """Both tensors with a whole TMA box as their first mode."""
    boxes = cute.group_modes(sX, 0, 2), cute.group_modes(gX, 0, 2)
    return cpasync.tma_partition(source.atom, 0, cute.make_layout(1), *boxes)


@cute.jit
def produce(
    pipe: Pipeline,
    queries: Source,
    corpus: Source,
    gC: cute.Tensor,  # (corpus row, column, tile, block)
    query_tile: Int32,
    turns: Int32,
    spacing: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """Load one tile of each `spacing`. Resident queries are loaded on the first turn only."""
    gQ = cute.local_tile(queries.coordinates, (variant.tile_m, TILE_K), (query_tile, None))
    tQsQ, tQgQ = partition(queries, pipe.sQ, gQ)
    tCsC, tCgC = partition(corpus, pipe.sC, gC)
    for turn in range(turns):
        tile = one_of(tile_at(turn), spacing)
        with_queries = (turn == 0) | ~pipe.resident
        rows = TILE_N + variant.tile_m * Int32(with_queries)
        for block in cutlass.range(pipe.blocks, unroll=1):
            stage = wait_until_empty(pipe.operands, turn * pipe.blocks + block)
            full = pipe.operands.full + stage
            with cute.arch.elect_one():
                cute.arch.mbarrier_arrive_and_expect_tx(full, rows * TILE_K * 2)
            cute.copy(corpus.atom, tCgC[None, tile, block], tCsC[None, stage], tma_bar_ptr=full)
            if with_queries:
                place = query_stage(pipe, block, stage)
                cute.copy(queries.atom, tQgQ[None, block], tQsQ[None, place], tma_bar_ptr=full)


@cute.jit
def prefetch(pipe: Pipeline, corpus: Source, gC: cute.Tensor, turns: Int32) -> None:
    """Bring the first steps as far as L2, while the kernel before this one leaves memory idle."""
    _, tCgC = partition(corpus, pipe.sC, gC)
    for step in cutlass.range(cutlass.min(turns * pipe.blocks, PREFETCHED), unroll=1):
        cute.prefetch(corpus.atom, tCgC[None, tile_at(step // pipe.blocks), step % pipe.blocks])


def one_of(i: Int32, spacing: Int32) -> Int32:
    """One of the i-th `spacing` numbers. The golden ratio picks it, and so follows no period."""
    return i * spacing + ((i * 40503 & 0xFFFF) * spacing >> 16)


def my_rows(variant: Variant) -> list[Int32]:
    """The one or two rows of each tile that a thread of the norm warps looks after."""
    threads = variant.norm_warps * WARP
    return [cute.arch.thread_idx()[0] % threads + first for first in range(0, TILE_N, threads)]


@cute.jit
def corpus_terms(pipe: Pipeline, turn: Int32, variant: cutlass.Constexpr[Variant]) -> list[Float32]:
    """Square `my_rows` of a tile. The swizzle spreads a column's vectors over all the banks."""
    rows = my_rows(variant)
    # With the swizzle in the layout, not in the pointer, the offsets are the same in every stage.
    unswizzled = cute.recast_ptr(pipe.sC.iterator, dtype=pipe.sC.element_type)
    vectors = cute.make_layout((VECTOR, TILE_K // VECTOR, TILE_N))
    swizzled = cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, vectors)
    rSums = cute.make_rmem_tensor((len(rows), 2), Float32)  # two for each row, so that they overlap
    rSums.fill(0.0)
    for block in range(pipe.blocks):
        stage = wait_until_full(pipe.operands, turn * pipe.blocks + block)
        sVectors = cute.make_tensor(unswizzled + stage * cute.size(vectors), swizzled)
        for v in cutlass.range_constexpr(TILE_K // VECTOR):
            for i in cutlass.range_constexpr(len(rows)):
                rSums[i, v % 2] = metrics.add_squares(rSums[i, v % 2], sVectors[None, v, rows[i]])
        arrive(pipe.operands.empty + stage)
    return [metrics.term_of(rSums[i, 0] + rSums[i, 1], variant.metric) for i in range(len(rows))]


def hand_over(pipe: Pipeline, turn: Int32, terms: list[Float32], variant: Variant) -> None:
    """Give the consumers the terms of `my_rows`."""
    stage = wait_until_empty(pipe.terms, turn)
    for row, term in zip(my_rows(variant), terms, strict=True):
        pipe.sTerms[row, stage] = term
    cute.arch.mbarrier_arrive(pipe.terms.full + stage)


@cute.jit
def supply(
    pipe: Pipeline,
    queries: Source,
    corpus: Source,
    gC: cute.Tensor,
    turns: Int32,
    spacing: Int32,
    variant: cutlass.Constexpr[Variant],
) -> None:
    """The whole life of the warps that do not multiply, where no terms are kept."""
    if is_producer(variant):
        produce(pipe, queries, corpus, gC, cute.arch.block_idx()[0], turns, spacing, variant)
    elif cutlass.const_expr(variant.norm_warps > 0):
        for turn in range(turns):
            hand_over(pipe, turn, corpus_terms(pipe, turn, variant), variant)


# The consumers


def by_query(tCxC: cute.Tensor) -> cute.Tensor:
    """A thread's 64 places in a tile as (query, corpus row): 2 queries, and 16 pairs of rows."""
    return cute.composition(tCxC, cute.make_layout((2, (2, TILE_N // 8)), stride=(2, (1, 4))))


def my_coordinates(variant: Variant) -> cute.Tensor:
    """Where this thread's scores lie in a tile, `by_query`."""
    thr_mma = make_tiled_mma(variant).get_slice(cute.arch.thread_idx()[0])
    return by_query(thr_mma.partition_C(cute.make_identity_tensor((variant.tile_m, TILE_N))))


@cute.jit
def query_terms(
    mQ: cute.Tensor, queries: list[Int32], variant: cutlass.Constexpr[Variant]
) -> list[Float32]:
    """What two queries' norms bring to their scores. The quad that has them shares the work."""
    rSums = cute.make_rmem_tensor(2, Float32)
    rSums.fill(0.0)
    if cutlass.const_expr(variant.metric != "dot"):
        gQ = cute.zipped_divide(mQ, (1, VECTOR))  # (element, (query, vector))
        q, vectors = gQ.shape[1]
        for first in range(cute.arch.lane_idx() % QUAD, vectors, LOADS * QUAD):
            for j in cutlass.range_constexpr(0, LOADS * QUAD, QUAD):
                for i in cutlass.range_constexpr(2):  # no branch, so all these loads overlap
                    inside = cutlass.min(queries[i], q - 1), cutlass.min(first + j, vectors - 1)
                    more = metrics.add_squares(rSums[i], gQ[None, inside])
                    rSums[i] = cutlass.select_(first + j < vectors, more, rSums[i])
        for i in cutlass.range_constexpr(2):
            rSums[i] = cute.arch.warp_reduction_sum(rSums[i], threads_in_group=QUAD)
    return [metrics.term_of(rSums[i], variant.metric) for i in range(2)]


@cute.jit
def multiply(pipe: Pipeline, turn: Int32, variant: cutlass.Constexpr[Variant]) -> cute.Tensor:
    """This thread's part of the next tile, `by_query`, with the corpus's terms applied."""
    tiled_mma = make_tiled_mma(variant)
    wg_mma = tiled_mma.get_slice(warpgroup_index() * WARPGROUP)
    tCrQ = tiled_mma.make_fragment_A(wg_mma.partition_A(pipe.sQ))  # descriptors, not numbers
    tCrC = tiled_mma.make_fragment_B(wg_mma.partition_B(pipe.sC))
    tCrX = cute.make_rmem_tensor(tiled_mma.partition_shape_C((variant.tile_m, TILE_N)), Float32)

    before = Int32(0)
    for block in cutlass.range(pipe.blocks, unroll=1):
        stage = wait_until_full(pipe.operands, turn * pipe.blocks + block)
        place = query_stage(pipe, block, stage)
        warpgroup.fence()
        for i in cutlass.range_constexpr(TILE_K // MMA_K):
            tiled_mma.set(warpgroup.Field.ACCUMULATE, block + i > 0 if i == 0 else True)
            a, b = tCrQ[None, None, i, place], tCrC[None, None, i, stage]
            cute.gemm(tiled_mma, tCrX, a, b, tCrX)
        warpgroup.commit_group()
        warpgroup.wait_group(1)  # this block's products run on; the block before is finished
        if block > 0:
            arrive(pipe.operands.empty + before)
        before = stage
    warpgroup.wait_group(0)
    arrive(pipe.operands.empty + before)

    if cutlass.const_expr(variant.metric != "dot"):
        stage = wait_until_full(pipe.terms, turn)
        same_for_all_queries = cute.make_layout((variant.tile_m, TILE_N), stride=(0, 1))
        sTerms = cute.make_tensor(pipe.sTerms[None, stage].iterator, same_for_all_queries)
        tCsTerms = tiled_mma.get_slice(cute.arch.thread_idx()[0]).partition_C(sTerms)
        tCrTerms = cute.make_fragment_like(by_query(tCsTerms)[0, None])
        cute.autovec_copy(by_query(tCsTerms)[0, None], tCrTerms)
        x = by_query(tCrX)
        for j in cutlass.range_constexpr(cute.size(tCrTerms)):
            for i in cutlass.range_constexpr(2):
                x[i, j] = metrics.with_corpus_term(x[i, j], tCrTerms[j], variant.metric)
        cute.arch.mbarrier_arrive(pipe.terms.empty + stage)
    return by_query(tCrX)
