"""Add two matrices, edges and all (solution)

Tiling and partitioning act on layouts and never look at the data, so the identity
tensor's part names exactly the elements of the data's part. A row is made of whole
vectors, so a vector is inside if its first element is. One test guards three
16-byte accesses.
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
    thread, _, _ = cute.arch.thread_idx()
    across, down, _ = cute.arch.block_idx()
    gA = cute.local_tile(mA, TILE, (down, across))
    gB = cute.local_tile(mB, TILE, (down, across))
    gC = cute.local_tile(mC, TILE, (down, across))
    cC = cute.local_tile(cute.make_identity_tensor(mC.shape), TILE, (down, across))

    thread_copy = tiled_copy.get_slice(thread)
    tCgA, tCgB = thread_copy.partition_S(gA), thread_copy.partition_S(gB)
    tCgC, tCcC = thread_copy.partition_D(gC), thread_copy.partition_D(cC)
    tCrA = cute.make_fragment_like(tCgA[None, 0, 0])
    tCrB = cute.make_fragment_like(tCgB[None, 0, 0])

    for m in cutlass.range_constexpr(cute.size(tCgC, mode=[1])):
        if cute.elem_less(tCcC[0, m, 0], mC.shape):
            cute.copy(tiled_copy, tCgA[None, m, 0], tCrA)
            cute.copy(tiled_copy, tCgB[None, m, 0], tCrB)
            tCrA.store(tCrA.load() + tCrB.load())
            cute.copy(tiled_copy, tCrA, tCgC[None, m, 0])


@cute.jit
def add(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor) -> None:
    """`mC = mA + mB`, for row-major matrices whose rows are whole vectors."""
    down, across = cute.ceil_div(mC.shape, TILE)
    add_kernel(mA, mB, mC, make_tiled_copy()).launch(grid=(across, down, 1), block=(THREADS, 1, 1))
