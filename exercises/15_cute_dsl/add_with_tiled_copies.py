"""Add two matrices, edges and all (write it)

Write `add_kernel`, which sets `mC = mA + mB`. A row is a whole number of 16-byte
vectors, but neither side of the matrix need be a whole number of tiles.

Budget: 16-byte loads, so one request to `mA` for each warp and repeat that has
anything to load.

Save, then run check("add_with_tiled_copies") in the lesson.
Stuck? Run hint("add_with_tiled_copies").
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32

TILE = (32, 64)


THREADS = 128


@cute.jit
def make_tiled_copy() -> cute.TiledCopy:
    """128 threads, 8 down and 16 across, each of which moves 4 neighbours as one vector."""
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float32, num_bits_per_copy=128)
    threads = cute.make_layout((8, 16), stride=(16, 1))
    return cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, 4)))


@cute.kernel
def add_kernel(
    mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, tiled_copy: cute.TiledCopy
) -> None:
    """Block (across, down) adds tile (down, across), less the vectors that hang over an edge."""
    raise NotImplementedError


@cute.jit
def add(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor) -> None:
    """`mC = mA + mB`, for row-major matrices whose rows are whole vectors."""
    down, across = cute.ceil_div(mC.shape, TILE)
    add_kernel(mA, mB, mC, make_tiled_copy()).launch(grid=(across, down, 1), block=(THREADS, 1, 1))
