"""The same in CUTLASS's words (write it)

Write `consume`, the consumers' mainloop in `HopperGemm`. It is called once for
each of the CTA's tiles, and the ring carries on from one to the next. So the
accumulators hold the last tile's sums, and no stage may be left unreleased.

Save, then run check("consume_a_pipeline") in the lesson.
Stuck? Run hint("consume_a_pipeline").
"""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Int64, pipeline
from cutlass.cute.nvgpu import cpasync, warpgroup
from cutlass.memory import SmemAllocator

from course_lib.examples.gemm.hopper import (
    CONSUMER_WARPS,
    STAGES,
    STORE_STAGES,
    TILE_M,
    TILE_N,
    store_by_tma,
)
from course_lib.examples.gemm.hopper_parts import (
    TILE_K,
    boxes,
    make_wgmma,
    stages_layout,
    start_products,
    tma_load,
)


@dataclass(frozen=True)
class HopperGemm:
    """C = A @ B.T in bfloat16, for any M, and for N and K that are multiples of 8."""

    cluster_m: int  # CTAs, one above another in C, that share each box of B: 1 or 2
    ctas: int  # at most. They take the tiles in turn

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
        shared = self.cluster_m > 1
        op = cpasync.CopyBulkTensorTileG2SMulticastOp if shared else cpasync.CopyBulkTensorTileG2SOp
        stage_B = cute.slice_(stages_layout(TILE_N, 1), (None, None, 0))
        load_B = cpasync.make_tiled_tma_atom(
            op(), mB, stage_B, (TILE_N, TILE_K), num_multicast=self.cluster_m
        )
        stage_C = cute.slice_(stages_layout(TILE_M, 1), (None, None, 0))
        store_C = cpasync.make_tiled_tma_atom(
            cpasync.CopyBulkTensorTileS2GOp(), mC, stage_C, (TILE_M, TILE_K)
        )
        down, across = cute.ceil_div(mC.shape, (TILE_M * self.cluster_m, TILE_N))
        clusters = cutlass.min(down * across, self.ctas // self.cluster_m)
        self.kernel(*tma_load(mA, TILE_M), *load_B, *store_C).launch(
            grid=(self.cluster_m, clusters, 1),
            block=(32 * (CONSUMER_WARPS + 1), 1, 1),
            cluster=(self.cluster_m, 1, 1),
            stream=stream,
        )

    @cute.kernel
    def kernel(
        self,
        load_A: cute.CopyAtom,
        mA: cute.Tensor,
        load_B: cute.CopyAtom,
        mB: cute.Tensor,
        store_C: cute.CopyAtom,
        mC: cute.Tensor,
    ) -> None:
        layout_A = stages_layout(TILE_M, STAGES)
        layout_B = stages_layout(TILE_N, STAGES)
        layout_C = stages_layout(TILE_M, STORE_STAGES)
        Range, Align = cute.struct.MemRange, cute.struct.Align

        @cute.struct
        class SharedStorage:
            sA: Align[Range[BFloat16, cute.cosize(layout_A)], 1024]
            sB: Align[Range[BFloat16, cute.cosize(layout_B)], 1024]
            sC: Align[Range[BFloat16, cute.cosize(layout_C)], 1024]
            mbarriers: Range[Int64, 2 * STAGES]

        storage = SmemAllocator().allocate(SharedStorage)
        sA = storage.sA.get_tensor(layout_A.outer, swizzle=layout_A.inner)
        sB = storage.sB.get_tensor(layout_B.outer, swizzle=layout_B.inner)
        sC = storage.sC.get_tensor(layout_C.outer, swizzle=layout_C.inner)
        ring = pipeline.PipelineTmaAsync.create(
            barrier_storage=storage.mbarriers.data_ptr(),
            num_stages=STAGES,
            producer_group=pipeline.CooperativeGroup(pipeline.Agent.Thread, 1),
            consumer_group=pipeline.CooperativeGroup(
                pipeline.Agent.Thread, CONSUMER_WARPS * self.cluster_m
            ),
            tx_count=(TILE_M + TILE_N) * TILE_K * 2,
            cta_layout_vmnk=cute.make_layout((1, self.cluster_m, 1, 1)),
        )

        rank, cluster, _ = cute.arch.block_idx()
        _, clusters, _ = cute.arch.grid_dim()
        down, across = cute.ceil_div(mC.shape, (TILE_M * self.cluster_m, TILE_N))
        steps = cute.ceil_div(mA.shape[1], TILE_K)
        if cute.arch.warp_idx() == CONSUMER_WARPS:
            write = pipeline.make_pipeline_state(pipeline.PipelineUserType.Producer, STAGES)
            for tile in range(cluster, down * across, clusters):
                row, n = cute.idx2crd(tile, (down, across))
                m = row * self.cluster_m + rank
                gA = cute.local_tile(mA, (TILE_M, TILE_K), (m, None))
                gB = cute.local_tile(mB, (TILE_N, TILE_K), (n, None))
                write = self.produce(ring, write, load_A, gA, sA, load_B, gB, sB)
            ring.producer_tail(write)
        else:
            read = pipeline.make_pipeline_state(pipeline.PipelineUserType.Consumer, STAGES)
            tiled_mma = make_wgmma(TILE_M, TILE_N)
            tCrC = tiled_mma.make_fragment_C(tiled_mma.partition_shape_C((TILE_M, TILE_N)))
            for tile in range(cluster, down * across, clusters):
                row, n = cute.idx2crd(tile, (down, across))
                m = row * self.cluster_m + rank
                read = consume(ring, read, steps, tiled_mma, sA, sB, tCrC)
                gC = cute.local_tile(mC, (TILE_M, TILE_N), (m, n))
                store_by_tma(tiled_mma, tCrC, sC, store_C, gC)
            cute.arch.cp_async_bulk_wait_group(0, read=True)

    @cute.jit
    def produce(
        self,
        ring: pipeline.PipelineTmaAsync,
        write: pipeline.PipelineState,
        load_A: cute.CopyAtom,
        gA: cute.Tensor,
        sA: cute.Tensor,
        load_B: cute.CopyAtom,
        gB: cute.Tensor,
        sB: cute.Tensor,
    ) -> pipeline.PipelineState:
        """Load one tile's operands. Each CTA fetches a part of B's box for the whole cluster."""
        tAsA, tAgA = boxes(load_A, sA, gA)
        rank, sharers = cute.arch.block_idx_in_cluster(), cute.make_layout(self.cluster_m)
        tBsB, tBgB = cpasync.tma_partition(
            load_B, rank, sharers, cute.group_modes(sB, 0, 2), cute.group_modes(gB, 0, 2)
        )
        everyone = cutlass.Int16(2**self.cluster_m - 1) if self.cluster_m > 1 else None
        for step in cutlass.range(cute.size(gA, mode=[2]), unroll=1):
            ring.producer_acquire(write)
            full, stage = ring.producer_get_barrier(write), write.index
            cute.copy(load_A, tAgA[None, step], tAsA[None, stage], tma_bar_ptr=full)
            cute.copy(
                load_B, tBgB[None, step], tBsB[None, stage], tma_bar_ptr=full, mcast_mask=everyone
            )
            write.advance()
        return write


@cute.jit
def consume(
    ring: pipeline.PipelineTmaAsync,
    read: pipeline.PipelineState,
    steps: cutlass.Int32,
    tiled_mma: cute.TiledMma,
    sA: cute.Tensor,
    sB: cute.Tensor,
    tCrC: cute.Tensor,
) -> pipeline.PipelineState:
    """Leave in tCrC the sum of the next `steps` stages' products, and release each of those stages.

    `read` is the first of them. Return the state after the last.
    """
    raise NotImplementedError


@cute.jit
def hopper_gemm(
    mA: cute.Tensor,
    mB: cute.Tensor,
    mC: cute.Tensor,
    cluster_m: cutlass.Constexpr[int],
    ctas: cutlass.Constexpr[int],
    stream: CUstream,
) -> None:
    """`HopperGemm` as a function."""
    HopperGemm(cluster_m, ctas)(mA, mB, mC, stream)
