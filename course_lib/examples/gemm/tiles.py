"""How an `mma.sync` GEMM cuts up its work: who multiplies what, who copies what, and to where."""

from typing import NamedTuple

import cutlass.cute as cute
from cutlass import BFloat16, Float32
from cutlass.cute.nvgpu import cpasync, warp

VECTOR = 8  # elements in 16 bytes
TILE_K = 64  # columns of A and B in a stage: a row is 128 bytes, once across the banks


class Tiling(NamedTuple):
    """A CTA's tile of C, its warps along M and N, and how many steps its shared memory holds."""

    m: int = 128
    n: int = 128
    warps: tuple[int, int] = (2, 2)
    stages: int = 3


def make_tiled_mma(tiling: Tiling) -> cute.TiledMma:
    """Each warp takes two atoms along N at a time, which is what one `ldmatrix` of B fills."""
    op = warp.MmaF16BF16Op(BFloat16, Float32, (16, 8, 16))
    down, across = tiling.warps
    return cute.make_tiled_mma(op, (down, across, 1), permutation_mnk=(16 * down, 16 * across, 16))


def make_loader(threads: int) -> cute.TiledCopy:
    """`cp.async`, 16 bytes at a time. Eight neighbouring threads take a row of a stage."""
    op = cpasync.CopyG2SOp(cache_mode=cute.nvgpu.LoadCacheMode.GLOBAL)
    atom = cute.make_copy_atom(op, BFloat16, num_bits_per_copy=128)
    across = TILE_K // VECTOR
    thread_layout = cute.make_ordered_layout((threads // across, across), order=(1, 0))
    return cute.make_tiled_copy_tv(atom, thread_layout, cute.make_layout((1, VECTOR)))


def make_ldmatrix() -> cute.CopyAtom:
    """Four 8 x 8 matrices, from shared memory to a warp's registers."""
    return cute.make_copy_atom(warp.LdMatrix8x8x16bOp(transpose=False, num_matrices=4), BFloat16)


def swizzled_stages(rows: int, stages: int) -> cute.ComposedLayout:
    """The layout (rows, TILE_K, stages) of an operand in shared memory. 8 divides `rows`."""
    eight_rows = cute.make_layout((8, TILE_K), stride=(TILE_K, 1))
    atom = cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, eight_rows)
    return cute.tile_to_shape(atom, (rows, TILE_K, stages), order=(0, 1, 2))


def plain_stages(rows: int, stages: int) -> cute.Layout:
    """The same shape, one row after another."""
    return cute.make_ordered_layout((rows, TILE_K, stages), order=(1, 0, 2))
