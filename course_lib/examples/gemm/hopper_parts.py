"""What the Hopper GEMMs share: operands that TMA writes and `wgmma` reads."""

import cutlass
import cutlass.cute as cute
from cutlass import BFloat16, Float32
from cutlass.cute.nvgpu import OperandMajorMode, cpasync, warpgroup

TILE_K = 64  # columns of A and B in a stage: 128 bytes, the widest swizzle
WARPGROUP = 128  # threads


def stages_layout(rows: int, stages: int) -> cute.ComposedLayout:
    """(rows, TILE_K, stages), with the 128-byte swizzle."""
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW128, BFloat16)
    return cute.tile_to_shape(atom, (rows, TILE_K, stages), order=(0, 1, 2))


def allocate_stages(smem: cutlass.memory.SmemAllocator, rows: int, stages: int) -> cute.Tensor:
    """The swizzle goes in the pointer, since the hardware applies it to addresses."""
    layout = stages_layout(rows, stages)
    return smem.allocate_tensor(BFloat16, layout.outer, 1024, swizzle=layout.inner)


def tma_load(mX: cute.Tensor, rows: int) -> tuple[cute.CopyAtom, cute.Tensor]:
    """An atom that fills one stage from `mX`, and the coordinates that stand in for `mX`."""
    stage = cute.slice_(stages_layout(rows, 1), (None, None, 0))
    op = cpasync.CopyBulkTensorTileG2SOp()
    atom, coordinates = cpasync.make_tiled_tma_atom(op, mX, stage, (rows, TILE_K))
    return atom, coordinates


def boxes(atom: cute.CopyAtom, sX: cute.Tensor, gX: cute.Tensor) -> tuple[cute.Tensor, cute.Tensor]:
    """sX as (box, stage) and gX as (box, step), for a CTA that shares its boxes with no other."""
    grouped = cute.group_modes(sX, 0, 2), cute.group_modes(gX, 0, 2)
    return cpasync.tma_partition(atom, 0, cute.make_layout(1), *grouped)


def make_wgmma(m: int, n: int) -> cute.TiledMma:
    """An m x n tile of C, of which each warpgroup takes 64 rows."""
    source, major = warpgroup.OperandSource.SMEM, OperandMajorMode.K
    op = warpgroup.MmaF16BF16Op(BFloat16, Float32, (64, n, 16), source, major, major)
    tiled_mma = cute.make_tiled_mma(op, (m // 64, 1, 1))
    tiled_mma.set(warpgroup.Field.ACCUMULATE, True)  # C += A @ B.T, where False means C = A @ B.T
    return tiled_mma


@cute.jit
def start_products(
    tiled_mma: cute.TiledMma, sA: cute.Tensor, sB: cute.Tensor, tCrC: cute.Tensor
) -> None:
    """Start adding this warpgroup's part of sA @ sB.T to its accumulators, as one group."""
    group = cute.arch.make_warp_uniform(cute.arch.thread_idx()[0] // WARPGROUP)
    wg_mma = tiled_mma.get_slice(group * WARPGROUP)
    tCrA = tiled_mma.make_fragment_A(wg_mma.partition_A(sA))  # descriptors, not numbers
    tCrB = tiled_mma.make_fragment_B(wg_mma.partition_B(sB))
    warpgroup.fence()
    for k in cutlass.range_constexpr(cute.size(tCrA, mode=[2])):
        cute.gemm(tiled_mma, tCrC, tCrA[None, None, k], tCrB[None, None, k], tCrC)
    warpgroup.commit_group()
