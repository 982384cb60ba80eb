"""The product's pipeline: its shared memory, which warps have which job, and whose turn it is."""

# mypy: disable-error-code="valid-type, name-defined"
# (A `cute.struct` has sizes in its annotations.)

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Boolean, Float32, Int32, Int64

from course_lib.topk.neighbours.variant import (
    FEWEST_STAGES,
    STAGED_ROWS,
    TILE_K,
    TILE_N,
    WARP,
    WARPGROUP,
    Variant,
)

from .matrices import ELEMENTS, staged_layout
from .rings import Ring, make_ring

TERM_STAGES = 4  # tiles by which the norms may run ahead of the slowest consumer
MOST_STAGES = STAGED_ROWS // TILE_N


class Pipeline(NamedTuple):
    """What the three kinds of warp share."""

    sQ: cute.Tensor  # (query, column, stage). It shares its memory with `sC`: see `query_stage`
    sC: cute.Tensor  # (corpus row, column, stage)
    sTerms: cute.Tensor  # (corpus row, stage): what each row's norm brings to its scores
    operands: Ring
    terms: Ring
    blocks: Int32  # steps for each tile: D / TILE_K, rounded up
    resident: Boolean  # whether all the blocks of the queries stay, or pass with the corpus's


def threads_of(variant: Variant) -> int:
    """The consumers, then the norms, then the producer."""
    return variant.warpgroups * WARPGROUP + (variant.norm_warps + 1) * WARP


def launch_of(query_tiles: Int32, splits: Int32, variant: Variant) -> dict[str, Any]:
    """The grid and block. CTAs that read the same corpus tiles run together, and share L2."""
    grid, block = (query_tiles, splits, 1), (threads_of(variant), 1, 1)
    return {"grid": grid, "block": block, "min_blocks_per_mp": 1, "use_pdl": variant.dependent}


def allocate_pipeline(smem: Any, width: Int32, variant: Variant) -> Pipeline:
    """Lay out the pipeline's shared memory. The corpus gets all that the queries leave."""
    element, Range, Align = ELEMENTS[variant.dtype], cute.struct.MemRange, cute.struct.Align
    queries, corpus = staged_layout(variant.tile_m, variant), staged_layout(TILE_N, variant)
    terms = cute.make_layout((TILE_N, TERM_STAGES))

    @cute.struct
    class SharedStorage:
        operands: Align[Range[element, STAGED_ROWS * TILE_K], 1024]  # the swizzle's period
        sTerms: Align[Range[Float32, cute.cosize(terms)], 16]
        operands_full: Range[Int64, MOST_STAGES]
        operands_empty: Range[Int64, MOST_STAGES]
        terms_full: Range[Int64, TERM_STAGES]
        terms_empty: Range[Int64, TERM_STAGES]

    storage, blocks = smem.allocate(SharedStorage), cute.ceil_div(width, TILE_K)
    rows_left = STAGED_ROWS - blocks * variant.tile_m
    resident = rows_left >= FEWEST_STAGES * TILE_N
    passing = Int32(STAGED_ROWS // (variant.tile_m + TILE_N))
    stages = Int32(cutlass.select_(resident, rows_left // TILE_N, passing))
    return Pipeline(
        storage.operands.get_tensor(queries.outer, swizzle=queries.inner),
        storage.operands.get_tensor(corpus.outer, swizzle=corpus.inner),
        storage.sTerms.get_tensor(terms),
        make_ring(storage.operands_full.data_ptr(), storage.operands_empty.data_ptr(), stages),
        make_ring(storage.terms_full.data_ptr(), storage.terms_empty.data_ptr(), TERM_STAGES),
        blocks,
        resident,
    )


def query_stage(pipe: Pipeline, block: Int32, stage: Int32) -> Int32:
    """The corpus fills the operands' memory from the start, and the queries from the end."""
    return cute.size(pipe.sQ, mode=[2]) - 1 - Int32(cutlass.select_(pipe.resident, block, stage))


@cute.jit
def open_pipeline(pipe: Pipeline, squaring: Boolean, variant: cutlass.Constexpr[Variant]) -> None:
    """Tell each mbarrier how many arrivals complete a phase. The whole CTA must call this.

    A warp arrives once for the operands, and a norm warp only if it is `squaring` them. For the
    terms every thread arrives: compute-sanitizer follows ordinary stores through nothing less.
    """
    consumers, norms = 4 * variant.warpgroups, variant.norm_warps
    readers = consumers + norms * Int32(squaring)
    if cute.arch.thread_idx()[0] == 0:
        for stage in cutlass.range_constexpr(MOST_STAGES):
            cute.arch.mbarrier_init(pipe.operands.full + stage, 1)
            cute.arch.mbarrier_init(pipe.operands.empty + stage, readers)
        for stage in cutlass.range_constexpr(TERM_STAGES):
            cute.arch.mbarrier_init(pipe.terms.full + stage, max(norms, 1) * WARP)
            cute.arch.mbarrier_init(pipe.terms.empty + stage, consumers * WARP)
        cute.arch.mbarrier_init_fence()
    cute.arch.sync_threads()


def warpgroup_index() -> Int32:
    """The same in every lane, and the compiler is told so."""
    return cute.arch.make_warp_uniform(cute.arch.thread_idx()[0] // WARPGROUP)


def is_producer(variant: Variant) -> Boolean:
    """Whether this is the last warp."""
    return cute.arch.warp_idx() == threads_of(variant) // WARP - 1


def tiles_of_this_cta(tiles: Int32) -> Int32:
    """The CTAs along y take the tiles in turn, so that each gets its share of any topic."""
    return cute.ceil_div(tiles - cute.arch.block_idx()[1], cute.arch.grid_dim()[1])


def tile_at(turn: Int32) -> Int32:
    """The tile that this CTA takes on a turn."""
    return turn * cute.arch.grid_dim()[1] + cute.arch.block_idx()[1]
