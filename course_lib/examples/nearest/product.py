"""One tile of `queries @ corpus.T`, left in a warpgroup's registers for an epilogue to use."""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import BFloat16, Float32, Int32, Int64
from cutlass.cute.nvgpu import OperandMajorMode, cpasync, warpgroup

TILE_M, TILE_N, TILE_K = 64, 128, 64  # queries, corpus rows, and columns of both at a time
THREADS = 128  # one warpgroup


class Source(NamedTuple):
    """A matrix as TMA sees it."""

    atom: cute.CopyAtom
    coordinates: cute.Tensor


def _swizzled(rows: int) -> cute.ComposedLayout:
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW128, BFloat16)
    return cute.tile_to_shape(atom, (rows, TILE_K), order=(0, 1))


def sources(mQ: cute.Tensor, mC: cute.Tensor) -> tuple[Source, Source]:
    """For a launcher: describe the queries and the corpus to TMA."""
    load = cpasync.CopyBulkTensorTileG2SOp()
    queries = cpasync.make_tiled_tma_atom(load, mQ, _swizzled(TILE_M), (TILE_M, TILE_K))
    corpus = cpasync.make_tiled_tma_atom(load, mC, _swizzled(TILE_N), (TILE_N, TILE_K))
    return Source(*queries), Source(*corpus)


def _boxes(source: Source, sX: cute.Tensor, tile: Int32) -> tuple[cute.Tensor, cute.Tensor]:
    gX = cute.local_tile(source.coordinates, cute.product_each(sX.shape), (tile, None))
    whole = cute.group_modes(sX, 0, 2), cute.group_modes(gX, 0, 2)
    return cpasync.tma_partition(source.atom, 0, cute.make_layout(1), *whole)


def _tiled_mma() -> cute.TiledMma:
    shared, major = warpgroup.OperandSource.SMEM, OperandMajorMode.K
    op = warpgroup.MmaF16BF16Op(BFloat16, Float32, (TILE_M, TILE_N, 16), shared, major, major)
    return cute.make_tiled_mma(cute.make_mma_atom(op))


@cute.jit
def tile_of_scores(
    queries: Source, corpus: Source, query_tile: Int32, corpus_tile: Int32
) -> tuple[cute.Tensor, cute.Tensor]:
    """This thread's 2 x 32 scores, and for each its coordinate (query, corpus row).

    All 128 threads must call this. Beyond the last query or row, the scores are 0.
    """
    smem, mma = cutlass.memory.SmemAllocator(), _tiled_mma()
    a, b = _swizzled(TILE_M), _swizzled(TILE_N)
    sQ = smem.allocate_tensor(BFloat16, a.outer, 1024, swizzle=a.inner)
    sC = smem.allocate_tensor(BFloat16, b.outer, 1024, swizzle=b.inner)
    full = smem.allocate_array(Int64, 1)
    tQsQ, tQgQ = _boxes(queries, sQ, query_tile)
    tCsC, tCgC = _boxes(corpus, sC, corpus_tile)
    tXrQ = mma.make_fragment_A(mma.get_slice(0).partition_A(sQ))
    tXrC = mma.make_fragment_B(mma.get_slice(0).partition_B(sC))
    tXrX = cute.make_rmem_tensor(mma.partition_shape_C((TILE_M, TILE_N)), Float32)
    tXrX.fill(0.0)
    mma.set(warpgroup.Field.ACCUMULATE, True)
    if cute.arch.thread_idx()[0] == 0:
        cute.arch.mbarrier_init(full, 1)
        cute.arch.mbarrier_init_fence()

    # One stage is enough: five such CTAs fit on an SM, and each works while the others wait.
    for block in cutlass.range(cute.size(tQgQ, mode=[1]), unroll=1):
        cute.arch.sync_threads()
        if cute.arch.warp_idx() == 0:
            with cute.arch.elect_one():
                cute.arch.mbarrier_arrive_and_expect_tx(full, (TILE_M + TILE_N) * TILE_K * 2)
            cute.copy(queries.atom, tQgQ[None, block], tQsQ, tma_bar_ptr=full)
            cute.copy(corpus.atom, tCgC[None, block], tCsC, tma_bar_ptr=full)
        cute.arch.mbarrier_wait(full, block % 2)
        warpgroup.fence()
        cute.gemm(mma, tXrX, tXrQ, tXrC, tXrX)
        warpgroup.commit_group()
        warpgroup.wait_group(0)

    cX = cute.make_identity_tensor((TILE_M, TILE_N))
    cX = cute.domain_offset((query_tile * TILE_M, corpus_tile * TILE_N), cX)
    tXcX = mma.get_slice(cute.arch.thread_idx()[0]).partition_C(cX)
    by_query = cute.make_layout((2, (2, 16)), stride=(2, (1, 4)))
    return cute.composition(tXrX, by_query), cute.composition(tXcX, by_query)
