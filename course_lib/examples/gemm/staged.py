"""A GEMM whose operands pass through shared memory, one step at a time."""

from collections.abc import Callable
from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Int32
from cutlass.memory import SmemAllocator

from course_lib.examples.gemm.tiles import (
    TILE_K,
    Tiling,
    make_ldmatrix,
    make_loader,
    make_tiled_mma,
    swizzled_stages,
)


class Operands(NamedTuple):
    """A CTA's stages of A and B, and this thread's part in filling them."""

    sA: cute.Tensor  # (row, column, stage)
    sB: cute.Tensor
    loader: cute.TiledCopy
    from_global: tuple[cute.Tensor, cute.Tensor]  # of A and of B: (vector, down, across, step)
    to_shared: tuple[cute.Tensor, cute.Tensor]  # the same, with a stage in place of the step


def make_operands(
    mA: cute.Tensor, mB: cute.Tensor, tiling: Tiling, layout_of: Callable
) -> Operands:
    """Cut out this CTA's two strips, and allocate stages laid out as `layout_of(rows, stages)`."""
    m, n, _ = cute.arch.block_idx()
    gA = cute.local_tile(mA, (tiling.m, TILE_K), (m, None))
    gB = cute.local_tile(mB, (tiling.n, TILE_K), (n, None))
    smem = SmemAllocator()
    sA = smem.allocate_tensor(BFloat16, layout_of(tiling.m, tiling.stages), 128)
    sB = smem.allocate_tensor(BFloat16, layout_of(tiling.n, tiling.stages), 128)
    loader = make_loader(make_tiled_mma(tiling).size)
    thr_load = loader.get_slice(cute.arch.thread_idx()[0])
    tAgA, tAsA = thr_load.partition_S(gA), thr_load.partition_D(sA)
    tBgB, tBsB = thr_load.partition_S(gB), thr_load.partition_D(sB)
    return Operands(sA, sB, loader, (tAgA, tBgB), (tAsA, tBsB))


def start_copies(operands: Operands, step: Int32 | int, stage: Int32 | int) -> None:
    """Send this thread's part of one step of A and B on its way to a stage."""
    for tXgX, tXsX in zip(operands.from_global, operands.to_shared, strict=True):
        cute.copy(operands.loader, tXgX[None, None, None, step], tXsX[None, None, None, stage])


@cute.jit
def multiply_stage(
    tiled_mma: cute.TiledMma, sA: cute.Tensor, sB: cute.Tensor, tCrC: cute.Tensor
) -> None:
    """Add this thread's part of sA @ sB.T to its accumulators."""
    tidx, _, _ = cute.arch.thread_idx()
    thr_mma = tiled_mma.get_slice(tidx)
    tCrA = tiled_mma.make_fragment_A(thr_mma.partition_A(sA))  # (value, atom down, atom along K)
    tCrB = tiled_mma.make_fragment_B(thr_mma.partition_B(sB))

    copy_A = cute.make_tiled_copy_A(make_ldmatrix(), tiled_mma)
    copy_B = cute.make_tiled_copy_B(make_ldmatrix(), tiled_mma)
    tXsA, tXrA = copy_A.get_slice(tidx).partition_S(sA), copy_A.retile(tCrA)
    tXsB, tXrB = copy_B.get_slice(tidx).partition_S(sB), copy_B.retile(tCrB)
    for k in cutlass.range_constexpr(cute.size(tCrA, mode=[2])):
        cute.copy(copy_A, tXsA[None, None, k], tXrA[None, None, k])
        cute.copy(copy_B, tXsB[None, None, k], tXrB[None, None, k])
        cute.gemm(tiled_mma, tCrC, tCrA[None, None, k], tCrB[None, None, k], tCrC)


@cute.jit
def store_tile(
    tiled_mma: cute.TiledMma, tCrC: cute.Tensor, sC: cute.Tensor, gC: cute.Tensor
) -> None:
    """Round the accumulators, and send them to gC through sC: a stage of A, now free."""
    tidx, _, _ = cute.arch.thread_idx()
    tCsC = tiled_mma.get_slice(tidx).partition_C(sC)
    parts = cute.logical_divide(cute.coalesce(tCrC), cute.size(tCsC))  # (value, TILE_K columns)
    by_rows = make_loader(tiled_mma.size).get_slice(tidx)
    tSsC = by_rows.partition_S(sC)
    tSgC = by_rows.partition_D(cute.local_tile(gC, (gC.shape[0], TILE_K), (0, None)))
    for part in cutlass.range_constexpr(cute.size(parts, mode=[1])):
        cute.arch.sync_threads()
        tCsC.store(parts[None, part].load().to(BFloat16).reshape(tCsC.shape))
        cute.arch.sync_threads()
        cute.autovec_copy(tSsC, tSgC[None, None, None, part])


@cute.kernel
def staged_gemm_kernel(
    mA: cute.Tensor,
    mB: cute.Tensor,
    mC: cute.Tensor,
    tiling: cutlass.Constexpr[Tiling],
    layout_of: cutlass.Constexpr[Callable],
) -> None:
    """Copy, wait, multiply, and again."""
    operands = make_operands(mA, mB, tiling, layout_of)
    sA, sB = operands.sA, operands.sB
    gC = cute.local_tile(mC, (tiling.m, tiling.n), cute.arch.block_idx()[:2])
    tiled_mma = make_tiled_mma(tiling)
    tCrC = tiled_mma.make_fragment_C(tiled_mma.partition_shape_C(gC.shape))
    tCrC.fill(0.0)

    for step in range(mA.shape[1] // TILE_K):
        start_copies(operands, step, 0)
        cute.arch.cp_async_commit_group()
        cute.arch.cp_async_wait_group(0)  # this thread's copies have landed
        cute.arch.sync_threads()  # and so have everyone's
        multiply_stage(tiled_mma, sA[None, None, 0], sB[None, None, 0], tCrC)
        cute.arch.sync_threads()  # nobody is still reading
    store_tile(tiled_mma, tCrC, sA[None, None, 0], gC)


@cute.jit
def staged_gemm(
    mA: cute.Tensor,
    mB: cute.Tensor,
    mC: cute.Tensor,
    layout_of: cutlass.Constexpr[Callable],
    stream: CUstream,
) -> None:
    """C = A @ B.T, for sizes that are whole tiles. `layout_of(rows, stages)` lays out sA and sB."""
    tiling = Tiling(stages=1)
    grid = (*cute.ceil_div(mC.shape, (tiling.m, tiling.n)), 1)
    block = (make_tiled_mma(tiling).size, 1, 1)
    staged_gemm_kernel(mA, mB, mC, tiling, layout_of).launch(grid=grid, block=block, stream=stream)


@cute.jit
def swizzled_gemm(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
    """`staged_gemm`, with no bank conflicts."""
    staged_gemm(mA, mB, mC, swizzled_stages, stream)
